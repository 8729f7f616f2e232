#include "rules/refresh_token.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "rules/life.hpp"

namespace wxtoken::rules {
namespace {

// Hosts whose names change at each run would fill any list. Past its limit it has this line, which never checks in.
constexpr std::string_view more_hosts = "*";
constexpr std::size_t max_hosts = 32;
constexpr std::size_t max_used = 16;
constexpr std::size_t max_used_before = 64;
constexpr std::string_view invalid_grant = "invalid_grant";

auto age_of(const RefreshToken& token) {
  return std::tie(token.authorized_at, token.rotations, token.asked_at, token.value.reveal());
}

bool is_used(const RefreshToken& token) { return token.reply_lost || token.uses > token.withdrawals; }

bool is_spent(const RefreshToken& token) { return is_used(token) || !token.refusal.empty(); }

// As when its sender was killed, or could not reach the store with the reply.
bool sender_fell_silent(const RefreshToken& token, StoreTime now) {
  return is_used(token) && token.used_at < token.awaited_until && token.awaited_until <= now;
}

std::string union_of(const std::string& a, const std::string& b) {
  std::set<std::string> names;
  for (const std::string* list : {&a, &b}) {
    for (const std::string_view name : split(*list, '\n')) names.emplace(name);
  }
  if (names.size() > max_hosts) names.emplace(more_hosts);
  while (names.size() > max_hosts) names.erase(std::prev(names.end()));
  return join({names.begin(), names.end()}, "\n");
}

bool all_checked_in(const RefreshToken& token) {
  return union_of(token.hosts, token.checked_in) == token.checked_in && !token.hosts.starts_with(more_hosts);
}

// The first stays, since that is the one that a set-up script would pipe in again.
std::string with_used(const std::string& used, const Secret& value) {
  const auto old = split(used, ' ');
  std::vector<std::string> all(old.begin(), old.end());
  if (all.size() > max_used) all.erase(all.begin() + 1);
  all.push_back(value.fingerprint());
  return join(all, " ");
}

// What the next grant has to remember of this one and those before it.
std::string used_so_far(const RefreshToken& token) {
  std::vector<std::string> all;
  for (const std::string* list : {&token.used_before, &token.used}) {
    for (const std::string_view fingerprint : split(*list, ' ')) all.emplace_back(fingerprint);
  }
  if (is_spent(token)) all.push_back(token.value.fingerprint());
  if (all.size() > max_used_before) all.erase(all.begin(), all.end() - max_used_before);
  return join(all, " ");
}

// Empty if the reply names no new one. An error may quote the one that was sent, or have a complaint in its place.
Secret successor_in(const issuer::Fetched& outcome, const Secret& sent) {
  const Secret& named = std::visit([](const auto& reply) -> const Secret& { return reply.refresh_token; }, outcome);
  const auto* trouble = std::get_if<issuer::Trouble>(&outcome);
  const bool is_complaint =
      trouble != nullptr && (trouble->errcode == invalid_grant || !is_visible_ascii(named.reveal()));
  return named == sent || is_complaint ? Secret{} : named;
}

// `usual`, shrunk to a `fraction` of the access token's lifetime if that is known and short.
Millis scaled(const RefreshToken& token, Millis usual, int fraction) {
  return token.lifetime > 0ms ? std::min(usual, token.lifetime / fraction) : usual;
}

}  // namespace

RefreshToken merged(const RefreshToken& a, const RefreshToken& b) {
  const auto rank = [](const RefreshToken& token) {
    return std::tuple{age_of(token), token.uses, StoreTime::max() - token.awaited_until, token.attempt};
  };
  RefreshToken both = rank(a) < rank(b) ? b : a;
  if (age_of(a) == age_of(b)) {
    both.withdrawals = std::max(a.withdrawals, b.withdrawals);
    both.reply_lost = a.reply_lost || b.reply_lost;
    both.refusal = std::max(a.refusal, b.refusal);
  }
  both.hosts = union_of(a.hosts, b.hosts);
  both.held_until = std::max(a.held_until, b.held_until);
  both.checked_in = union_of(a.held_until == both.held_until ? a.checked_in : "",
                             b.held_until == both.held_until ? b.checked_in : "");
  both.disk_trials = std::max(a.disk_trials, b.disk_trials);
  return both;
}

std::optional<RefreshToken> authorized(const RefreshToken& token, const Secret& value, const std::string& host,
                                       StoreTime now) {
  const bool is_current = value == token.value;
  const std::string used = used_so_far(token);
  if (is_current ? is_spent(token) : contains(used, value.fingerprint())) {
    throw Error(Exit::usage,
                "this refresh token has been used already, and a second use could revoke the grant: get a new one from "
                "the issuer");
  }
  if (is_current) return std::nullopt;
  return merged(token, {.authorized_at = std::max(now.time_since_epoch().count(), token.authorized_at + 1),
                        .value = value,
                        .rotated_by = host,
                        .used_before = used,
                        .hosts = host,
                        .unknown = token.unknown});
}

RefreshToken checked_in(RefreshToken known, const RefreshToken& stored, const std::string& host, StoreTime now) {
  if (known.value.empty()) return known;
  known.hosts = union_of(known.hosts, host);
  // The reply to the store's last announcement, and a new grant, are news. Anything else that it lacks, it has lost.
  const bool is_reply =
      known.authorized_at == stored.authorized_at && known.rotations == stored.rotations + 1 && is_used(stored);
  const bool is_new_grant =
      known.rotations == 0 && known.uses == 0 && known.authorized_at > stored.authorized_at && !stored.value.empty();
  const bool was_lost = age_of(stored) < age_of(known) && !is_reply && !is_new_grant && now >= stored.held_until;
  const bool reply_may_be_on_a_disk = sender_fell_silent(known, now) && known.held_until < known.awaited_until;
  if (was_lost || reply_may_be_on_a_disk) {
    known.held_until = std::max(now + scaled(known, tick_interval + tick_jitter, 4), known.held_until + 1ms);
    known.checked_in.clear();
  }
  if (now < known.held_until) known.checked_in = union_of(known.checked_in, host);
  return known;
}

RefreshToken announced(RefreshToken token, const std::string& attempt, Millis wait, StoreTime now) {
  if (!is_used(token)) token.used_at = now;
  ++token.uses;
  token.attempt = attempt;
  token.awaited_until = now + scaled(token, wait, 1);
  return token;
}

RefreshToken withdrawn(RefreshToken token) {
  ++token.withdrawals;
  token.awaited_until = token.used_at;
  return token;
}

RefreshToken concluded(RefreshToken token, const issuer::Fetched& outcome, const std::string& host, StoreTime sent_at) {
  const auto* issued = std::get_if<issuer::Issued>(&outcome);
  const auto* trouble = std::get_if<issuer::Trouble>(&outcome);
  const Secret successor = successor_in(outcome, token.value);
  if (issued != nullptr || !successor.empty()) {
    // An issuer that names no other lets us use this one again.
    const bool rotates = !successor.empty();
    return merged(token, {.authorized_at = token.authorized_at,
                          .rotations = token.rotations + 1,
                          .asked_at = sent_at,
                          .value = rotates ? successor : token.value,
                          .rotated_by = host,
                          .lifetime = issued != nullptr ? issued->lifetime : token.lifetime,
                          .used = rotates ? with_used(token.used, token.value) : token.used,
                          .used_before = token.used_before,
                          .unknown = token.unknown});
  }
  if (trouble->errcode == invalid_grant) {
    token.refusal = trouble->cause;
  } else if (trouble->nothing_issued) {
    return withdrawn(std::move(token));
  } else {
    token.reply_lost = true;
  }
  token.awaited_until = token.used_at;
  return token;
}

RefreshState state_of(const RefreshToken& token) {
  const bool used = is_used(token);
  return {.grant = token.authorized_at,
          .refusal = token.refusal,
          .rotated_by = token.rotated_by,
          .used_at = used ? token.used_at : StoreTime{},
          .awaited_until = used ? token.awaited_until : StoreTime{},
          .held_until = all_checked_in(token) ? StoreTime{} : token.held_until};
}

std::optional<Record> with_refresh_state(Record record, const RefreshState& state) {
  if (record.refresh == state) return std::nullopt;
  if (record.refresh.grant != state.grant) record.failures.clear();  // they were about the old grant
  record.refresh = state;
  return record;
}

std::optional<Error> lack_of_grant(const RefreshState& state, const Rules& rules) {
  const std::string advice =
      fmt::format("get one from the issuer, and pipe it into `wxtoken authorize {} -`", rules.app);
  if (state.grant == 0) return Error(Exit::refused, fmt::format("no refresh token is known: {}", advice));
  if (state.refusal.empty()) return std::nullopt;
  return Error(Exit::refused, fmt::format("{}, so it needs a new refresh token: {}", state.refusal, advice));
}

std::optional<Hold> hold_on(const RefreshState& state, const Record& record, const Rules& rules,
                            const std::string& forcing_host, StoreTime now) {
  const auto wait = [&](std::string_view why, StoreTime until) {
    return Hold{{Exit::unavailable, fmt::format("{}: try again in {}", why, format_duration(until - now))}, until};
  };
  if (auto error = lack_of_grant(state, rules)) return Hold{std::move(*error)};
  if (now < state.held_until && forcing_host != state.rotated_by) {
    return wait("another host may have a newer refresh token than Redis, and stores it at its next `wxtoken refresh`",
                state.held_until);
  }
  if (state.used_at == StoreTime{}) return std::nullopt;
  // A use in the future means that the clock was set back, and nobody knows how long ago it was.
  if (state.used_at <= now && now + rules.request_timeout < state.used_at + rules.retry_within) return std::nullopt;
  if (now < state.awaited_until)
    return wait("another process has sent the refresh token, and waits for the reply", state.awaited_until);
  // Once the access token is of no more use, there is nothing left to lose.
  const bool may_work = is_in_doubt(record, now) && (rules.has_probe || rules.refetch != Refetch::replaces);
  if (!serves(record, now) && !may_work) return std::nullopt;
  return Hold{
      {Exit::unavailable,
       fmt::format("the reply to the refresh token was lost, and sending it again could revoke the grant: the access "
                   "token is served for {} more, and then it is tried once; `wxtoken authorize {} -` takes a new one",
                   format_duration(record.expires_at - now), rules.app)}};
}

}  // namespace wxtoken::rules
