#include "rules/refresh_token.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "rules/life.hpp"

namespace wxtoken::rules {
namespace {

// Hosts whose names change at each run would fill any list. Past its limit it has this line, which never checks in.
constexpr std::string_view more_hosts = "*";
constexpr std::size_t max_hosts = 32;
constexpr std::size_t max_uses = 16;
constexpr std::size_t max_displaced = 4;
constexpr std::size_t max_used = 16;
constexpr std::size_t max_used_before = 64;

auto age_of(const RefreshToken& token) {
  return std::tie(token.authorized_at, token.rotations, token.asked_at, token.value.reveal());
}

// Zero if it is unused.
StoreTime first_used_at(const RefreshToken& token) {
  const auto first = std::ranges::find(token.uses, false, &Use::withdrawn);
  return first == token.uses.end() ? StoreTime{} : first->at;
}

bool is_used(const RefreshToken& token) { return first_used_at(token) != StoreTime{}; }

bool is_spent(const RefreshToken& token) { return is_used(token) || !token.refusal.empty(); }

// Zero if every sender has reported. One that was killed, or could not reach the store with the reply, has not.
StoreTime awaited_until(const RefreshToken& token) {
  StoreTime last;
  for (const Use& use : token.uses) last = std::max(last, use.awaited_until);
  return last;
}

// Each use has its own id, so a withdrawal cannot cancel another use, whatever the store has lost in between.
std::vector<Use> union_of(std::vector<Use> uses, const std::vector<Use>& others) {
  for (const Use& other : others) {
    const auto same = std::ranges::find(uses, other.id, &Use::id);
    if (same == uses.end()) {
      uses.push_back(other);
    } else {
      same->awaited_until = std::min(same->awaited_until, other.awaited_until);
      same->withdrawn = same->withdrawn || other.withdrawn;
    }
  }
  std::ranges::sort(uses, {}, [](const Use& use) { return std::tie(use.at, use.id); });
  // To forget a withdrawal is safe. Otherwise the first use stays, since `retry_within` counts from it.
  while (uses.size() > max_uses) {
    const auto idle = std::ranges::find(uses, true, &Use::withdrawn);
    uses.erase(idle != uses.end() ? idle : uses.begin() + 1);
  }
  return uses;
}

// With the report of that use's sender.
RefreshToken reported(RefreshToken token, const std::string& use_id, bool spent_nothing) {
  for (Use& use : token.uses) {
    if (use.id != use_id) continue;
    use.awaited_until = {};
    use.withdrawn = spent_nothing;
  }
  return token;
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

// Without what concerns the whole record.
RefreshToken grant_alone(RefreshToken token) {
  token.displaced.clear();
  token.hosts.clear();
  token.held_until = {};
  token.checked_in.clear();
  token.disk_trials = 0;
  return token;
}

RefreshToken merged_within_grant(const RefreshToken& a, const RefreshToken& b) {
  RefreshToken both = age_of(a) < age_of(b) ? b : a;
  if (age_of(a) == age_of(b)) {
    both.uses = union_of(a.uses, b.uses);
    both.refusal = std::max(a.refusal, b.refusal);
  }
  return both;
}

// The newest grant, with those that it has displaced.
RefreshToken merged_grants(const RefreshToken& a, const RefreshToken& b) {
  std::map<std::int64_t, RefreshToken, std::greater<>> grants;
  const auto add = [&](const RefreshToken& grant) {
    const auto [entry, is_new] = grants.try_emplace(grant.authorized_at, grant);
    if (!is_new) entry->second = merged_within_grant(entry->second, grant);
  };
  for (const RefreshToken* token : {&a, &b}) {
    add(grant_alone(*token));
    std::ranges::for_each(token->displaced, add);
  }
  RefreshToken newest = grants.begin()->second;
  for (auto newer = grants.begin(), older = std::next(newer); older != grants.end(); newer = older++) {
    if (newer->second.rotations > 0 || older->second.value.empty() || newest.displaced.size() == max_displaced) break;
    newest.displaced.push_back(older->second);
  }
  return newest;
}

// Empty if the reply names no new one. An error may quote the one that was sent, or have a complaint in its place.
Secret successor_in(const issuer::Fetched& outcome, const Secret& sent) {
  const Secret& named = std::visit([](const auto& reply) -> const Secret& { return reply.refresh_token; }, outcome);
  const auto* trouble = std::get_if<issuer::Trouble>(&outcome);
  const bool is_complaint = trouble != nullptr && (trouble->ends_grant || !is_visible_ascii(named.reveal()));
  return named == sent || is_complaint ? Secret{} : named;
}

// Until each host has ticked once. Hosts that use tokens of a minute or less must tick more often than that.
Millis time_to_check_in(const RefreshToken& token) {
  const bool is_short = token.lifetime > 0ms && token.lifetime <= tick_interval;
  return is_short ? token.lifetime / 4 : tick_interval + tick_jitter;
}

}  // namespace

RefreshToken merged(const RefreshToken& a, const RefreshToken& b) {
  RefreshToken both = merged_grants(a, b);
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
                        .asked_at = now,
                        .value = value,
                        .rotated_by = host,
                        .used_before = used,
                        .hosts = host,
                        .unknown = token.unknown});
}

Secret token_to_undo_to(const RefreshToken& token) {
  const auto found = std::ranges::find_if(token.displaced, [&](const RefreshToken& grant) {
    return !is_spent(grant) && grant.value != token.value && !contains(used_so_far(token), grant.value.fingerprint());
  });
  return found == token.displaced.end() ? Secret{} : found->value;
}

RefreshToken checked_in(RefreshToken known, const RefreshToken& stored, const std::string& host, StoreTime now,
                        StoreTime store_started_at) {
  if (known.value.empty()) return known;
  known.hosts = union_of(known.hosts, host);
  // The reply to the store's last announcement, and a new grant, are news. Anything else that it lacks, it has lost.
  const bool is_reply =
      known.authorized_at == stored.authorized_at && known.rotations == stored.rotations + 1 && is_used(stored);
  const bool is_new_grant =
      known.rotations == 0 && known.uses.empty() && known.authorized_at > stored.authorized_at && !stored.value.empty();
  const bool was_lost = age_of(stored) < age_of(known) && !is_reply && !is_new_grant && now >= stored.held_until;
  const StoreTime awaited = awaited_until(known);
  const bool reply_may_be_on_a_disk = known.held_until < awaited && awaited <= now;
  // A store that has restarted from a snapshot may have lost a rotation that this host has not heard of yet.
  const bool has_restarted = std::max(known.asked_at, known.held_until) < store_started_at;
  if (was_lost || reply_may_be_on_a_disk || has_restarted) {
    known.held_until = std::max(now + time_to_check_in(known), known.held_until + 1ms);
    known.checked_in.clear();
  }
  if (now < known.held_until) known.checked_in = union_of(known.checked_in, host);
  return known;
}

RefreshToken announced(RefreshToken token, const std::string& use_id, Millis wait, StoreTime now) {
  // The first use stays the first, also if the store's clock was set back.
  const StoreTime at = token.uses.empty() ? now : std::max(now, token.uses.back().at + 1ms);
  token.uses =
      union_of(token.uses, {{.id = use_id,
                             .at = at,
                             .awaited_until = now + (token.lifetime > 0ms ? std::min(wait, token.lifetime) : wait)}});
  return token;
}

const Use* find_use(const RefreshToken& token, const std::string& use_id) {
  const auto use = std::ranges::find(token.uses, use_id, &Use::id);
  return use == token.uses.end() ? nullptr : &*use;
}

RefreshToken withdrawn(RefreshToken token, const std::string& use_id) {
  return reported(std::move(token), use_id, /*spent_nothing=*/true);
}

RefreshToken concluded(RefreshToken token, const std::string& use_id, const issuer::Fetched& outcome,
                       const std::string& host, StoreTime sent_at) {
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
                          .serial = token.serial + (rotates ? 1 : 0),
                          .rotated_by = host,
                          .lifetime = issued != nullptr ? issued->lifetime : token.lifetime,
                          .used = rotates ? with_used(token.used, token.value) : token.used,
                          .used_before = token.used_before,
                          .unknown = token.unknown});
  }
  if (trouble->ends_grant) token.refusal = trouble->cause;
  return reported(std::move(token), use_id, trouble->nothing_issued && !trouble->ends_grant);
}

RefreshState state_of(const RefreshToken& token, const Record& record) {
  const RefreshState& heard = record.refresh;
  const bool is_behind = heard.grant == token.authorized_at && heard.serial > token.serial;
  return {.grant = token.authorized_at,
          .serial = is_behind ? heard.serial : token.serial,
          .rotated_by = is_behind ? heard.rotated_by : token.rotated_by,
          .is_missing = is_behind,
          .refusal = token.refusal,
          .can_undo = !token_to_undo_to(token).empty(),
          .used_at = first_used_at(token),
          .awaited_until = awaited_until(token),
          .held_until = all_checked_in(token) ? StoreTime{} : token.held_until};
}

std::optional<Record> with_state_of(const RefreshToken& token, Record record) {
  const RefreshState state = state_of(token, record);
  if (record.refresh == state) return std::nullopt;
  // The failures were about an older refresh token, and the budget was spent on an older grant.
  const bool outlives_refusal = !record.refresh.refusal.empty() && state.refusal.empty();
  if (record.refresh.grant != state.grant || outlives_refusal) record.failures.clear();
  if (record.refresh.grant != 0 && record.refresh.grant < state.grant) record.spending.debt = 0;
  record.refresh = state;
  return record;
}

}  // namespace wxtoken::rules
