#include "status/status.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "host/catalog.hpp"
#include "rules/backoff.hpp"
#include "rules/budget.hpp"
#include "rules/explain.hpp"
#include "rules/life.hpp"

namespace wxtoken::status {
namespace {

// What keeps the token from being renewed, whether or not it still works.
std::optional<Diagnosis> hindrance(const token::CredentialState& state, bool is_copy) {
  const token::Seen& seen = state.seen;
  const rules::Rules& rules = state.credential->rules;
  const rules::Record& record = seen.record;
  const auto warning = [](Part part, std::string problem) {
    return Diagnosis{Health::warning, part, std::move(problem)};
  };
  if (const rules::Failure* failure = latest_failure(record, seen.now())) {
    return warning(failure->part, "the last fetch failed");
  }
  if (is_copy) return warning(Part::redis, "Redis is down, so only this host's copy counts");
  const bool late = !serves(record, seen.now()) || record.certainty.unsettled || is_overdue(record, rules, seen.now());
  if (!late) return std::nullopt;
  if (state.is_paused())
    return warning(Part::lock, rules::pause_notice(describe(state.renewal.record, state.renewal.now())));
  if (state.is_locked())
    return serves(record, seen.now()) ? std::nullopt : std::optional{warning(Part::issuer, "a renewal is under way")};
  if (record.value.empty()) return warning(Part::timer, "run `wxtoken refresh` on a host that has the secret");
  if (record.is_dead()) return warning(Part::issuer, "the next `wxtoken refresh` replaces it");
  if (record.certainty.unsettled)
    return warning(Part::issuer, "a fetch was cut short; the next `wxtoken refresh` repairs that");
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
  if (diagnosis.part != Part::timer) return diagnosis;
  // A variable, or a file that is closed to us, may well be there for the timer.
  const bool in_file = secret.kind == SecretSource::Kind::file;
  const bool closed = in_file && ::access(secret.where.reveal().c_str(), R_OK) != 0 && errno == EACCES;
  if (secret.kind == SecretSource::Kind::variable || closed) return diagnosis;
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
  for (const rules::Failure& failure : seen.record.failures) {
    std::erase_if(recent, [&](const rules::Failure& older) { return older.caller.host == failure.caller.host; });
    if (is_current(failure, seen.now())) recent.push_back(failure);
  }
  return recent;
}

Diagnosis assess(const token::CredentialState& state, bool is_copy) {
  const token::Credential& credential = *state.credential;
  const token::Seen& seen = state.seen;
  const rules::Record& record = seen.record;
  Diagnosis diagnosis = hindrance(state, is_copy).value_or(Diagnosis{});
  if (serves(record, seen.now())) return diagnosis;
  // `get` may yet succeed where it can ask the probe.
  const bool may_work = credential.rules.has_probe && is_in_doubt(record, seen.now());
  diagnosis.health = may_work ? Health::warning : Health::critical;
  diagnosis.problem = fmt::format("{}; {}", shortfall(record, credential.rules.noun, seen.now()), diagnosis.problem);
  return diagnosis;
}

Status read_status(host::Connections& connections) {
  Status status{.store = describe_store(connections.config())};
  const token::Catalog catalog = host::catalog_of(connections.config());
  std::vector<token::CredentialState> states;
  try {
    const LocalTime started = connections.sample().asked;
    status.store.latency = real_system().now() - started;
    store::Store& shared = connections.shared_without_retries();
    states = token::survey_records(shared, catalog);
    add_renewals(shared, states);
  } catch (const Outage& outage) {
    status.store.outage = outage.what();
    status.health = Health::warning;
    store::Store* copies = connections.copies();
    states = copies != nullptr ? token::survey_records(*copies, catalog) : token::unread(catalog);
  }

  std::map<const token::Credential*, Part> critical;
  for (token::CredentialState& state : states) {
    Diagnosis diagnosis = judge(connections, state, status.store.outage.has_value());
    if (const auto parent = critical.find(state.credential->parent.get());
        parent != critical.end() && diagnosis.part == Part::timer) {
      diagnosis = {diagnosis.health, parent->second, "it cannot be fetched without the app's token"};
    }
    if (diagnosis.health == Health::critical) critical[state.credential.get()] = diagnosis.part;
    status.health = std::max(status.health, diagnosis.health);
    status.rows.push_back({std::move(state), std::move(diagnosis)});
  }
  return status;
}

Listing<HistoryRow> read_history(host::Connections& connections) {
  const token::Catalog catalog = host::catalog_of(connections.config());
  std::vector<std::string> keys;
  for (const auto& credential : catalog) keys.push_back(credential->keys.history);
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
