#include "token/credential_state.hpp"

#include <atomic>
#include <map>

namespace wxtoken::token {
namespace {

// The keys to read in one database, and the outputs that the first of them belong to.
struct Batch {
  std::vector<std::string> keys;
  std::vector<OutputState*> outputs;
};

using Batches = std::map<sink::Database, Batch>;

using Snapshots = std::vector<std::optional<store::Snapshot>>;

void take_output(Connections& connections, OutputState& output, std::optional<store::Snapshot> snapshot) {
  output.error = error_from([&] { output.held = snapshot ? std::move(*snapshot) : output.sink->read(connections); });
}

void read_other_database(Connections& connections, const sink::Database& database, const Batch& batch) {
  Snapshots snapshots;
  const std::optional<Error> refusal =
      error_from([&] { snapshots = database.open(connections).read_many(batch.keys); });
  for (std::size_t i = 0; i < batch.outputs.size(); ++i) {
    batch.outputs[i]->error = refusal;
    if (!refusal) take_output(connections, *batch.outputs[i], std::move(snapshots[i]));
  }
}

// All at once, so that silent servers cost one timeout together.
void read_other_databases(Connections& connections, const Batches& batches) {
  std::atomic<std::size_t> taken = 0;
  const auto is_elsewhere = [](const auto& batch) { return !batch.first.redis.empty(); };
  const auto elsewhere = static_cast<std::size_t>(std::ranges::count_if(batches, is_elsewhere));
  connections.in_parallel(std::min(elsewhere + 1, batches.size()), [&](Connections& own) {
    for (std::size_t next = taken++; next < batches.size(); next = taken++) {
      const auto& [database, batch] = *std::next(batches.begin(), static_cast<std::ptrdiff_t>(next));
      read_other_database(own, database, batch);
    }
  });
}

// Turns to the records of those whose usual keys another app has claimed.
void follow_claims(store::Store& store, std::vector<CredentialState>& states) {
  std::vector<CredentialState*> unsure;
  std::vector<std::string> keys;
  for (CredentialState& state : states) {
    const Credential& credential = *state.credential;
    if (credential.rules.request.empty() || state.error || state.seen.record.request == credential.rules.request)
      continue;
    unsure.push_back(&state);
    keys.push_back(credential.keys.record + credential.own_suffix());
  }
  if (keys.empty()) return;
  auto own = store::read_each<rules::Record>(store, keys);
  for (std::size_t i = 0; i < unsure.size(); ++i) {
    CredentialState& state = *unsure[i];
    state.lives_apart = lives_apart(state.seen.record, state.credential->rules, own[i].seen.snapshot.value.has_value(),
                                    state.credential->renewed_here);
    if (!state.lives_apart) continue;
    state.seen = std::move(own[i].seen);
    state.error = std::move(own[i].error);
  }
}

// Reads the records after `keys`, in the same round trip. Returns what those hold.
Snapshots read_records(store::Store& store, std::vector<CredentialState>& states, std::vector<std::string> keys) {
  const std::size_t first = keys.size();
  for (const CredentialState& state : states) keys.push_back(state.credential->keys.record);
  Snapshots snapshots = store.read_many(keys);
  for (std::size_t i = 0; i < states.size(); ++i) {
    const store::RecordKey<rules::Record> key(store, keys[first + i]);
    states[i].error = error_from([&] { key.absorb(states[i].seen, std::move(snapshots[first + i])); });
  }
  follow_claims(store, states);
  for (CredentialState& state : states) {
    auto& [record, at] = state.seen;
    if (auto mended = reconciled(record, state.credential->rules, {}, at.now)) record = std::move(*mended);
  }
  return snapshots;
}

}  // namespace

bool is_suspect(const CredentialState& state) {
  return std::ranges::any_of(state.outputs, [&](const OutputState& output) {
    return casts_suspicion(output, state.seen, state.credential->rules);
  });
}

std::vector<CredentialState> unread(const Catalog& catalog) {
  std::vector<CredentialState> states(catalog.size());
  for (std::size_t i = 0; i < catalog.size(); ++i) states[i].credential = catalog[i];
  return states;
}

std::vector<CredentialState> read_copy_states(Connections& connections, const Catalog& catalog) {
  std::vector<CredentialState> states = unread(catalog);
  for (CredentialState& state : states) state.seen = LocalCopy(connections, *state.credential).seen();
  return states;
}

std::vector<CredentialState> read_record_states(store::Store& store, const Catalog& catalog) {
  std::vector<CredentialState> states = unread(catalog);
  read_records(store, states, {});
  return states;
}

std::vector<CredentialState> read_states(Connections& connections, store::Store& shared, const Catalog& catalog) {
  std::vector<CredentialState> states = unread(catalog);
  Batch own;
  Batches others;
  for (CredentialState& state : states) {
    for (const auto& sink : state.credential->outputs) state.outputs.push_back({sink.get()});
    for (OutputState& output : state.outputs) {
      std::optional<sink::StoreKey> key;
      if (!best_effort([&] { key = output.sink->store_key(); }) || !key) {
        take_output(connections, output, std::nullopt);
        continue;
      }
      Batch& batch = key->database == sink::Database{} ? own : others[key->database];
      batch.keys.push_back(std::move(key->name));
      batch.outputs.push_back(&output);
    }
  }
  read_other_databases(connections, others);
  Snapshots snapshots = read_records(shared, states, std::move(own.keys));
  const LocalTime read_at = connections.system().now();
  for (CredentialState& state : states) state.read_at = read_at;
  for (std::size_t i = 0; i < own.outputs.size(); ++i)
    take_output(connections, *own.outputs[i], std::move(snapshots[i]));
  return states;
}

void add_renewals(store::Store& store, std::vector<CredentialState>& states) {
  std::vector<std::string> keys;
  keys.reserve(states.size());
  for (const CredentialState& state : states) keys.push_back(state.keys().renewal.lease);
  auto leases = store::read_each<lock::Lease>(store, keys);
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (!states[i].error) states[i].error = leases[i].error;
    states[i].renewal = std::move(leases[i].seen);
  }
}

}  // namespace wxtoken::token
