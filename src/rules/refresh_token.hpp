// The rules of a refresh token, as pure functions.
//
// Many issuers accept one once, and answer a second use by revoking the whole grant. So each use is announced before it
// is sent, and a token that may have been used is not sent again while anything could still be lost by that.
#pragma once

#include "base/error.hpp"
#include "issuer/issuer.hpp"
#include "rules/record.hpp"
#include "rules/rules.hpp"
#include "store/store.hpp"

namespace wxtoken::rules {

// How long a tick waits for the reply.
constexpr Millis reply_wait = 60s;

// One announced sending of a refresh token.
struct Use {
  std::string id;
  StoreTime at;
  StoreTime awaited_until;  // the reply, by the sender; zero once the sender has reported
  bool withdrawn = false;   // it is proven to have spent nothing
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("at", self.at);
    field("awaited_until", self.awaited_until);
    field("withdrawn", self.withdrawn);
  }
};

// The newest refresh token of one grant that a store or a disk knows of.
struct RefreshToken {
  static constexpr std::string_view kind = "refresh_token";

  // Of two tokens, the newer is the one that is higher in these three, in this order.
  std::int64_t authorized_at = 0;
  std::int64_t rotations = 0;
  StoreTime asked_at;  // when the request that brought it was sent, or `authorize` ran
  Secret value;

  std::int64_t serial = 0;  // rotations that changed the value
  std::string rotated_by;
  Millis lifetime{};        // of the access token that came with it
  std::string used;         // fingerprints of the first token of the grant, and of the last few
  std::string used_before;  // the same of the last few grants before it

  // The grants that `authorize` has displaced, perhaps by mistake, the newest first. Each stays until a newer one has
  // worked.
  std::vector<RefreshToken> displaced;

  std::vector<Use> uses;  // the oldest first; it counts as used unless all are withdrawn
  std::string refusal;

  // After a store has lost the token, or a sender has fallen silent, some host's disk may have a newer one.
  std::string hosts;  // that have it on disk, one on a line
  StoreTime held_until;
  std::string checked_in;  // those that have been heard from since

  std::int64_t disk_trials = 0;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("authorized_at", self.authorized_at);
    field("rotations", self.rotations);
    field("asked_at", self.asked_at);
    field("value", self.value);
    field("displaced", self.displaced);
    field("serial", self.serial);
    field("rotated_by", self.rotated_by);
    field("lifetime", self.lifetime);
    field("used", self.used);
    field("used_before", self.used_before);
    field("uses", self.uses);
    field("refusal", self.refusal);
    field("hosts", self.hosts);
    field("held_until", self.held_until);
    field("checked_in", self.checked_in);
    field("disk_trials", self.disk_trials);
  }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return store::forever; }
};

// All that the two know together, in whichever order they come.
RefreshToken merged(const RefreshToken& a, const RefreshToken& b);

// With `value` as the first token of a new grant. Nothing if that is the current token. Throws Exit::usage if it is
// known to have been used.
std::optional<RefreshToken> authorized(const RefreshToken& token, const Secret& value, const std::string& host,
                                       StoreTime now);

// The displaced refresh token that `authorize --undo` goes back to. Empty if none is left unused.
Secret token_to_undo_to(const RefreshToken& token);

// `known` as `host` puts it into a store that holds `stored`. `store_started_at` is zero if that is not known.
RefreshToken checked_in(RefreshToken known, const RefreshToken& stored, const std::string& host, StoreTime now,
                        StoreTime store_started_at = {});

// With a use announced whose sender waits for `wait`.
RefreshToken announced(RefreshToken token, const std::string& use_id, Millis wait, StoreTime now);

// Null if it does not know of that use.
const Use* find_use(const RefreshToken& token, const std::string& use_id);

// As if that use had not been announced.
RefreshToken withdrawn(RefreshToken token, const std::string& use_id);

// With the outcome of that use, which `host` sent at `sent_at`.
RefreshToken concluded(RefreshToken token, const std::string& use_id, const issuer::Fetched& outcome,
                       const std::string& host, StoreTime sent_at);

// What everyone may know of it. The access token's `record` may show that it has a successor.
RefreshState state_of(const RefreshToken& token, const Record& record);

// The access token's record with that. Nothing if it has it already.
std::optional<Record> with_state_of(const RefreshToken& token, Record record);

}  // namespace wxtoken::rules
