#include "status/status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "platform/catalog.hpp"
#include "platform/health.hpp"
#include "rules/backoff.hpp"
#include "rules/budget.hpp"
#include "rules/check.hpp"
#include "rules/explain.hpp"
#include "rules/hold.hpp"
#include "rules/life.hpp"
#include "status/secret_access.hpp"

namespace wxtoken::status {
namespace {

// What else is wrong with a token that is renewed in time.
std::optional<Diagnosis> side_trouble(const token::Seen& seen) {
  for (const rules::OutputFailure& failure : seen.record.output_failures) {
    if (is_current(failure, seen.now()))
      return Diagnosis{Health::warning, Part::publish, "an output could not be written"};
  }
  const std::int64_t deaths = recent_deaths(seen.record, seen.now());
  if (deaths == 0) return std::nullopt;
  return Diagnosis{Health::warning, Part::issuer,
                   fmt::format("{} tokens in a row have died early, the last {} ago, so another program fetches tokens "
                               "for this app: find it, and have it read wxtoken's",
                               deaths, format_duration(seen.now() - seen.record.last_death_at))};
}

std::string lost_reply(const rules::Record& record, const rules::Rules& rules, StoreTime now) {
  constexpr std::string_view lost = "the reply to the refresh token was lost";
  if (can_ask_again(record.refresh, rules, now)) {
    return fmt::format("{}, and it may be sent again for {} more: run `wxtoken refresh --now {}` once the issuer works",
                       lost, format_duration(record.refresh.used_at + rules.retry_within - now), rules.app);
  }
  return fmt::format(
      "{}, and the old one is tried again in {} at the latest: be ready to log in at the issuer, and to run `wxtoken "
      "authorize {} -`",
      lost, format_duration(record.expires_at - now), rules.app);
}

// What keeps the token from being renewed, whether or not it still works.
std::optional<Diagnosis> hindrance(const token::CredentialState& state, bool is_copy) {
  const token::Seen& seen = state.seen;
  const rules::Rules& rules = state.credential->rules;
  const rules::Record& record = seen.record;
  const auto warning = [](Part part, std::string problem) {
    return Diagnosis{Health::warning, part, std::move(problem)};
  };
  if (!record.refresh.refusal.empty() || (rules.consumes_input && record.refresh.grant == 0 && record.value.empty())) {
    return Diagnosis{Health::critical, Part::issuer, lack_of_grant(record.refresh, rules).value().what()};
  }
  if (record.refresh.is_missing) return warning(Part::store, lack_of_successor(record.refresh, rules).what());
  if (seen.now() < record.refresh.held_until && !serves(record, seen.now())) {
    return warning(Part::store, "another host may have a newer refresh token than Redis, so renewal waits for it");
  }
  if (record.refresh.used_at != StoreTime{} && seen.now() >= record.refresh.awaited_until &&
      serves(record, seen.now())) {
    return warning(Part::issuer, lost_reply(record, rules, seen.now()));
  }
  if (const rules::Failure* failure = latest_failure(record, seen.now())) {
    return warning(failure->part, "the last fetch failed");
  }
  if (is_copy) return warning(Part::redis, "Redis is down, so only this host's copy counts");
  const bool late = !serves(record, seen.now()) || record.certainty.unsettled || is_overdue(record, rules, seen.now());
  if (!late) return side_trouble(seen);
  if (state.is_paused())
    return warning(Part::lock, rules::pause_notice(describe(state.renewal.record, state.renewal.now()), rules));
  if (state.is_locked())
    return serves(record, seen.now()) ? std::nullopt : std::optional{warning(Part::issuer, "a renewal is under way")};
  if (record.value.empty()) return warning(Part::timer, "run `wxtoken refresh` on a host that has the secret");
  if (record.is_dead()) return warning(Part::issuer, "the next `wxtoken refresh` replaces it");
  if (is_restored(record) && is_in_doubt(record, seen.now())) {
    return warning(Part::store, fmt::format("Redis lost the record, and a host's copy was put back; {}",
                                            rules.has_probe ? "the probe vouches for it for the next few minutes"
                                                            : "the next `wxtoken refresh` replaces it"));
  }
  if (record.certainty.unsettled) {
    return warning(Part::issuer,
                   "a fetch was cut short, or the store's clock was set back; the next `wxtoken refresh` repairs that");
  }
  return warning(Part::timer,
                 fmt::format("the issuer was last asked {} ago, so renewal is overdue: check that the timer "
                             "runs `wxtoken refresh`, and what that prints",
                             format_duration(seen.now() - record.asked_at)));
}

StoreStatus describe_store(const config::Config& config) {
  if (!config.redis) return {"local", config.state_dir};
  constexpr std::array kinds{"redis", "sentinel", "cluster"};
  return {kinds.at(static_cast<std::size_t>(config.redis->shape)), config.redis->describe()};
}

// A `refresh` that cannot load the secret leaves no trace in the store, and so looks like a stopped timer.
Diagnosis with_own_secret_checked(Diagnosis diagnosis, const SecretSource& secret) {
  if (diagnosis.part != Part::timer || may_be_only_for_the_timer(secret)) return diagnosis;
  if (const auto error = error_from([&] { (void)secret.load(); })) {
    diagnosis.part = Part::config;
    diagnosis.problem += fmt::format("; the secret cannot be loaded ({})", error->what());
  }
  return diagnosis;
}

Diagnosis judge(host::Connections& connections, const token::CredentialState& state, bool outage) {
  if (state.error) return {Health::critical, Part::store, state.error->what()};
  if (outage && connections.copies() == nullptr) {
    return {Health::critical, Part::redis, R"(Redis is down, and `strategy = "fail"` keeps no copy)"};
  }
  return with_own_secret_checked(assess(state, outage), state.credential->account->secret);
}

// While Redis has no token, `get` serves this host's copy.
void fall_back_on_copy(host::Connections& connections, token::CredentialState& state, Diagnosis& diagnosis) {
  if (state.error || !state.seen.record.value.empty() || connections.copies() == nullptr) return;
  const token::Seen copy = token::LocalCopy(connections, *state.credential).seen();
  const bool may_work = state.credential->rules.has_probe && is_in_doubt(copy.record, copy.now());
  if (!may_work && (!serves(copy.record, copy.now()) || !state.seen.record.certainty.attempt.empty())) return;
  diagnosis.health = Health::warning;
  if (diagnosis.part == Part::timer) diagnosis.part = Part::store;
  diagnosis.problem += "; meanwhile `get` serves this host's copy";
  const rules::Record shared = std::exchange(state.seen.record, shifted(copy.record, state.seen.now() - copy.now()));
  state.seen.record.failures = shared.failures;
}

// A platform's token outlives its pushes by hours.
void add_warning_of_platform(Diagnosis& diagnosis, host::Connections& connections, const std::string& name) {
  const config::App& app = *std::ranges::find(connections.config().apps, name, &config::App::name);
  const std::optional<platform::Warning> warning = platform::warning_of(connections, app);
  if (!warning) return;
  if (diagnosis.health == Health::ok) {
    diagnosis = {Health::warning, warning->part, warning->problem};
    return;
  }
  // The tick cannot fetch without a ticket, so the timer may well be running.
  if (diagnosis.part == Part::timer && warning->lacks_ticket) {
    diagnosis = {diagnosis.health, warning->part, "the token cannot be fetched, as " + warning->problem};
    return;
  }
  diagnosis.problem += "; also, " + warning->problem;
}

}  // namespace

std::string_view name_of(Health health) {
  constexpr std::array names{"ok", "warning", "critical", "unknown"};
  return names.at(static_cast<std::size_t>(health));
}

Millis StatusRow::time_left() const {
  return seen.record.is_dead() ? 0ms : std::max(seen.record.expires_at - seen.now(), 0ms);
}

std::int64_t StatusRow::fetches_today() const { return rules::fetches_today(seen.record, seen.now()); }

std::vector<rules::Failure> StatusRow::failures() const {
  std::vector<rules::Failure> recent;
  // The diagnosis says what follows from such a failure, and that is not another try after a backoff.
  const rules::RefreshState& refresh = seen.record.refresh;
  if (!refresh.refusal.empty() || (refresh.used_at != StoreTime{} && serves(seen.record, seen.now()))) return recent;
  for (const rules::Failure& failure : seen.record.failures) {
    std::erase_if(recent, [&](const rules::Failure& older) { return older.caller.host == failure.caller.host; });
    if (is_current(failure, seen.now())) recent.push_back(failure);
  }
  return recent;
}

std::vector<rules::OutputFailure> StatusRow::output_failures() const {
  std::vector<rules::OutputFailure> recent = seen.record.output_failures;
  std::erase_if(recent, [&](const rules::OutputFailure& failure) { return !is_current(failure, seen.now()); });
  return recent;
}

StoreTime StatusRow::confirmed_at() const {
  return seen.record.value.empty() ? StoreTime{} : rules::confirmed_at(seen.record, credential->rules);
}

Diagnosis assess(const token::CredentialState& state, bool is_copy) {
  const token::Credential& credential = *state.credential;
  const token::Seen& seen = state.seen;
  const rules::Record& record = seen.record;
  Diagnosis diagnosis = hindrance(state, is_copy).value_or(Diagnosis{});
  if (serves(record, seen.now())) return diagnosis;
  // `get` may yet succeed where it can ask the probe.
  const bool may_work = credential.rules.has_probe && is_in_doubt(record, seen.now());
  diagnosis.health = std::max(diagnosis.health, may_work ? Health::warning : Health::critical);
  diagnosis.problem = fmt::format("{}; {}", shortfall(record, credential.rules, seen.now()), diagnosis.problem);
  return diagnosis;
}

Status read_status(host::Connections& connections) {
  Status status{.store = describe_store(connections.config())};
  const token::Catalog catalog = platform::catalog_of(connections);
  std::vector<token::CredentialState> states;
  try {
    const LocalTime started = connections.sample().asked;
    status.store.latency = real_system().now() - started;
    store::Store& shared = connections.shared_without_retries();
    states = token::read_record_states(shared, catalog);
    add_renewals(shared, states);
  } catch (const Outage& outage) {
    status.store.outage = outage.what();
    status.health = Health::warning;
    states = connections.copies() != nullptr ? read_copy_states(connections, catalog) : token::unread(catalog);
  }

  std::map<const token::Credential*, Part> critical;
  for (token::CredentialState& state : states) {
    for (const Error& failure : local_failures(*state.credential))
      state.seen.record.output_failures.push_back({connections.config().host, failure.what(), state.seen.now()});
    Diagnosis diagnosis = judge(connections, state, status.store.outage.has_value());
    if (!status.store.outage) fall_back_on_copy(connections, state, diagnosis);
    if (const auto parent = critical.find(state.credential->parent.get());
        parent != critical.end() && diagnosis.part == Part::timer) {
      diagnosis = {diagnosis.health, parent->second, "it cannot be fetched without the app's token"};
    }
    if (state.credential->account->merchants) add_warning_of_platform(diagnosis, connections, state.credential->app);
    if (diagnosis.health == Health::critical) critical[state.credential.get()] = diagnosis.part;
    status.health = std::max(status.health, diagnosis.health);
    status.rows.push_back({std::move(state), std::move(diagnosis)});
  }
  for (const config::BadApp& app : connections.config().bad_apps) {
    const auto credential = std::make_shared<token::Credential>(
        token::Credential{.name = app.name, .app = app.name, .kind = "access_token"});
    const Diagnosis diagnosis{app.is_copy ? Health::warning : Health::critical, Part::config, app.problem};
    status.health = std::max(status.health, diagnosis.health);
    // A copied file may have the very name of its original.
    const auto original =
        std::ranges::find(status.rows, app.name, [](const StatusRow& row) { return row.credential->name; });
    if (original == status.rows.end()) {
      status.rows.push_back({{credential}, diagnosis});
    } else if (original->diagnosis.health == Health::ok) {
      original->diagnosis = diagnosis;
    }
  }
  return status;
}

Listing<HistoryRow> read_history(host::Connections& connections) {
  const token::Catalog catalog = platform::catalog_of(connections);
  std::vector<std::string> keys;
  for (const auto& credential : catalog) {
    // Only the store can tell whether another app has claimed the usual keys.
    const bool may_live_apart = !credential->rules.request.empty();
    keys.push_back(
        may_live_apart
            ? token::read_record_states(connections.shared_without_retries(), {credential}).front().keys().history
            : credential->keys.history);
  }
  auto readings = store::read_each<rules::History>(connections.shared_without_retries(), keys);

  Listing<HistoryRow> history;
  for (std::size_t i = 0; i < catalog.size(); ++i) {
    auto& [seen, error] = readings[i];
    history.note(error);
    for (rules::Event& event : seen.record.events) history.rows.push_back({catalog[i]->name, std::move(event)});
  }
  std::ranges::stable_sort(history.rows, {}, [](const HistoryRow& row) { return row.event.at; });
  return history;
}

}  // namespace wxtoken::status
