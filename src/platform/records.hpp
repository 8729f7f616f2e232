// What is stored of a platform. Each `merged` gives the record that knows all that both of its arguments know, in any
// order and however often. So a late push, a flush or a restored backup never undoes anything newer. No I/O.
#pragma once

#include <algorithm>
#include <compare>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/secret.hpp"
#include "store/store.hpp"

namespace wxtoken::platform {

// When something happened.
struct Moment {
  StoreTime at;    // on the issuer's clock, which shows only whole seconds
  StoreTime seen;  // when we first heard of it, which orders the events of one second

  // Of an event that we hear of `now`. `at` is zero if the issuer has not said when it happened.
  static Moment heard(StoreTime at, StoreTime now);

  auto operator<=>(const Moment&) const = default;
};

struct Merchant {
  std::string appid;
  Moment authorized;
  Moment left;
  Secret refresh_token;
  // When we got the refresh token. The next three each hold the version for which they were last true.
  StoreTime version;
  StoreTime invalid;       // the issuer has refused the refresh token
  StoreTime checked;       // the list had no other for it
  StoreTime revoked;       // the issuer has said that the authorisation is over
  StoreTime revoked_seen;  // when it said so
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("appid", self.appid);
    field("authorized_at", self.authorized.at);
    field("authorized_seen", self.authorized.seen);
    field("left_at", self.left.at);
    field("left_seen", self.left.seen);
    field("refresh_token", self.refresh_token);
    field("version", self.version);
    field("invalid", self.invalid);
    field("checked", self.checked);
    field("revoked", self.revoked);
    field("revoked_seen", self.revoked_seen);
  }

  [[nodiscard]] bool is_active() const { return version > revoked && authorized > left; }
  [[nodiscard]] bool is_unknown() const { return version == StoreTime{} && left == Moment{}; }
  // When we last heard that it had left.
  [[nodiscard]] StoreTime gone_since() const { return std::max(left.seen, revoked_seen); }
  [[nodiscard]] bool needs_new_token() const { return is_active() && invalid == version; }
  // News that puts `token` in place of this refresh token, even if another host's clock was ahead of `now`.
  [[nodiscard]] Merchant with_token(Secret token, StoreTime now) const;
  // News that the issuer has refused this authorisation for good.
  [[nodiscard]] Merchant as_revoked(StoreTime now) const;
};

// Some of a platform's merchants, sorted by appid. Those that have left stay, so that old news cannot bring them back.
struct Roster {
  static constexpr std::string_view kind = "merchants";

  std::vector<Merchant> merchants;
  Json unknown;

  static void fields(auto& self, auto&& field) { field("merchants", self.merchants); }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return store::forever; }

  // One that is not here has only its appid, and is not active.
  [[nodiscard]] Merchant find(const std::string& appid) const;
};

// A roster without the refresh tokens, for hosts that may not read them. Any tick can make it again.
struct PublicRoster : Roster {
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return std::chrono::days{30}; }
};

Roster merged(const Roster& one, const Roster& other);
// `merchants` may be in any order, and name a merchant more than once.
Roster roster_of(std::vector<Merchant> merchants);
PublicRoster without_secrets(Roster roster);
// Whether they agree in all but the refresh tokens.
bool agree(const Roster& one, const Roster& other);

struct VerifyTicket {
  Secret value;
  Moment made;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("value", self.value);
    field("at", self.made.at);
    field("seen", self.made.seen);
  }
};

// The code of one authorisation.
struct Code {
  std::string id;        // its fingerprint
  Secret value;          // empty once it is done with
  std::string merchant;  // may be empty until the code is exchanged
  Moment made;
  StoreTime expires_at;
  std::int64_t attempts = 0;
  std::int64_t failures = 0;  // one less than `attempts` while a request may be under way
  StoreTime tried_at;
  std::string tried_by;  // random
  bool exchanged = false;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("value", self.value);
    field("merchant", self.merchant);
    field("at", self.made.at);
    field("seen", self.made.seen);
    field("expires_at", self.expires_at);
    field("attempts", self.attempts);
    field("failures", self.failures);
    field("tried_at", self.tried_at);
    field("tried_by", self.tried_by);
    field("exchanged", self.exchanged);
  }
};

// What pushes have brought. It keeps the last few tickets and the codes of some hours, to recognise a repeated push.
struct Inbox {
  static constexpr std::string_view kind = "pushes";

  std::vector<VerifyTicket> tickets;  // the newest first
  std::vector<Code> codes;            // the oldest first
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("tickets", self.tickets);
    field("codes", self.codes);
  }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return store::forever; }

  // Each gives an empty one if there is none.
  [[nodiscard]] VerifyTicket ticket() const { return tickets.empty() ? VerifyTicket{} : tickets.front(); }
  [[nodiscard]] Code code(const std::string& id) const;
};

Inbox merged(const Inbox& one, const Inbox& other);

// How the pushes, the codes and the list stand. It holds no secret, and losing it costs one more reading of the list.
struct Progress {
  static constexpr std::string_view kind = "platform";

  StoreTime pushed_at;        // when the newest verify ticket was made
  StoreTime listed_at;        // when the list was last read to its end
  std::int64_t attempts = 0;  // to read it since then
  std::string tried_by;       // random
  StoreTime busy_until;       // while it is being read
  StoreTime retry_at;
  std::string list_error;
  // The last authorisation whose code failed.
  std::string code_error;
  std::string code_merchant;  // if that is known
  StoreTime code_failed_at;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("pushed_at", self.pushed_at);
    field("listed_at", self.listed_at);
    field("attempts", self.attempts);
    field("tried_by", self.tried_by);
    field("busy_until", self.busy_until);
    field("retry_at", self.retry_at);
    field("list_error", self.list_error);
    field("code_error", self.code_error);
    field("code_merchant", self.code_merchant);
    field("code_failed_at", self.code_failed_at);
  }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return std::chrono::days{30}; }

  [[nodiscard]] bool has_had_a_push() const { return pushed_at != StoreTime{}; }
};

}  // namespace wxtoken::platform
