#include "platform/merchant_tokens.hpp"

#include "host/catalog.hpp"
#include "platform/catalog.hpp"
#include "token/local_copy.hpp"
#include "token/outputs.hpp"

namespace wxtoken::platform {
namespace {

using rules::Record;

// A published key expires by itself. A ticket's does so up to one lifetime after the end that `ended` gives the ticket.
constexpr Millis key_outlives_record = 3h;

// Nothing if it has ended already.
std::optional<Record> ended(const token::Credential& credential, Record record, StoreTime now) {
  if (record.value.empty() || record.is_dead()) return std::nullopt;
  if (credential.name == credential.app) {
    record.dead = record.value.fingerprint();
    record.dead_at = now;
    return record;
  }
  // A ticket is not marked dead, because the issuer hands out the same one again if the merchant comes back.
  if (record.expires_at <= now) return std::nullopt;
  record.expires_at = record.ends_by = now - 1min;
  record.asked_at = record.issued_at = std::min(record.issued_at, record.expires_at - 1min);
  return record;
}

// The merchants' tokens, each followed by all tickets that it can have.
token::Catalog credentials_of(const Registry& registry, const std::vector<std::string>& merchants) {
  const config::Config& config = registry.config();
  const config::App& app = registry.app();
  const token::CredentialPtr platform = token_of(config, app);
  token::Catalog catalog;
  for (const std::string& appid : merchants) {
    const token::CredentialPtr token = catalog.emplace_back(merchant_of(config, app, platform, {.appid = appid}));
    for (const issuer::Ticket& ticket : token->account->provider->tickets) {
      catalog.push_back(host::child_of(config, app, token, ticket.type));
    }
  }
  return catalog;
}

// Each item comes with the record of this host's copy, and gets the store's.
void end_in_store(store::Store& store, std::vector<Ended>& items) {
  std::vector<std::string> keys(items.size());
  std::ranges::transform(items, keys.begin(), [](const Ended& item) { return item.credential->keys.record; });
  auto readings = store::read_each<Record>(store, keys);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    Ended& item = items[i];
    auto& seen = readings[i].seen;
    store::RecordKey<Record>(store, keys[i]).update(seen, [&](const Record& record, StoreTime now) {
      // Where the store has lost the record, other hosts would go on serving their copies.
      const Record put_back{.value = item.record.value, .expires_at = now + 1min};
      return ended(*item.credential, record.value.empty() ? put_back : record, now);
    });
    item.record = std::move(seen.record);
  }
}

void end_copy(token::Connections& connections, const token::Credential& credential) {
  if (connections.copies() == nullptr) return;
  const token::LocalCopy copy(connections, credential);
  token::Seen seen = copy.seen();
  best_effort([&] {
    store::RecordKey<Record>(*connections.copies(), copy.keys().record)
        .update(seen, [&](const Record& record, StoreTime now) { return ended(credential, record, now); });
  });
}

bool may_hold(const Registry& registry, const sink::Sink& output, const Record& record) {
  if (output.place() == sink::Place::file) return true;
  if (output.place() == sink::Place::command) return false;
  if (output.place() == sink::Place::shared_redis && registry.shared() == nullptr) return false;
  return !record.value.empty() && wall_clock() < record.expires_at + key_outlives_record;
}

}  // namespace

std::vector<Ended> end_tokens(const Registry& registry, const std::vector<std::string>& merchants) {
  if (merchants.empty()) return {};
  token::Connections& connections = registry.connections();
  std::vector<Ended> items;
  for (const token::CredentialPtr& credential : credentials_of(registry, merchants)) {
    Ended& item = items.emplace_back(credential);
    if (connections.copies() != nullptr) item.record = token::LocalCopy(connections, *credential).seen().record;
  }
  // The copies come last, since writing them may have to wait for state_dir.
  if (registry.shared() != nullptr) end_in_store(*registry.shared(), items);
  for (const Ended& item : items) {
    if (!item.record.value.empty()) end_copy(connections, *item.credential);
  }
  return items;
}

void unpublish(const Registry& registry, const Ended& ended) {
  using sink::Standing;
  const sink::Item item{.value = ended.record.value, .is_dead = true, .previous = ended.record.previous};
  const auto standing = [&](const token::OutputState& output) { return output.sink->compare(output.held, item); };

  std::vector<token::OutputState> outputs;
  for (const auto& sink : ended.credential->outputs) {
    if (!may_hold(registry, *sink, ended.record)) continue;
    // One that cannot be read is left to the next tick. It may be a file whose directory went with the merchant.
    best_effort([&] { outputs.push_back({sink.get(), sink->read(registry.connections())}); });
  }
  // A key with only the time of expiry counts as outdated, and belongs to whoever has the key with the value.
  const bool was_taken_over = std::ranges::count(outputs, Standing::other_token, standing) > 0;
  std::optional<Error> failure;
  for (const token::OutputState& output : outputs) {
    if (standing(output) != Standing::dead && (standing(output) != Standing::outdated || was_taken_over)) continue;
    const auto error = error_from([&] { output.sink->write(registry.connections(), output.held, item); });
    if (!failure) failure = error;
  }
  if (failure) throw Error(*failure);
}

void doubt_token(const Registry& registry, const std::string& merchant) {
  const token::CredentialPtr token = credentials_of(registry, {merchant}).front();
  // Only a dead token's copy tells the shared store so when that is back.
  if (registry.shared() == nullptr) return end_copy(registry.connections(), *token);
  const std::string attempt = registry.connections().system().random_id();
  const store::RecordKey<Record> key(*registry.shared(), token->keys.record);
  auto seen = key.read();
  key.update(seen, [&](Record record, StoreTime now) -> std::optional<Record> {
    if (record.value.empty() || record.certainty.unsettled) return std::nullopt;
    record.certainty = {.attempt = attempt, .unsettled = true, .certain_until = now + token->rules.overlap};
    return record;
  });
}

}  // namespace wxtoken::platform
