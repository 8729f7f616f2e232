#include "platform/merchant_tokens.hpp"

#include "host/catalog.hpp"
#include "platform/catalog.hpp"
#include "token/local_copy.hpp"

namespace wxtoken::platform {
namespace {

using rules::Record;

std::optional<Record> dead(Record token, StoreTime now) {
  if (token.value.empty() || token.is_dead()) return std::nullopt;
  token.dead = token.value.fingerprint();
  token.dead_at = now;
  return token;
}

// Not dead, because the issuer hands out the same ticket again if the merchant comes back.
std::optional<Record> expired(Record ticket, StoreTime now) {
  if (ticket.expires_at <= now) return std::nullopt;
  ticket.expires_at = ticket.ends_by = now - 1min;
  ticket.asked_at = ticket.issued_at = std::min(ticket.issued_at, ticket.expires_at - 1min);
  return ticket;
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

std::vector<std::string> end_in(store::Store& store, const token::Catalog& catalog,
                                const std::function<std::string(const token::Credential&)>& key_of) {
  std::vector<std::string> keys;
  for (const auto& credential : catalog) keys.push_back(key_of(*credential));
  auto readings = store::read_each<Record>(store, keys);
  std::vector<std::string> with_time_left;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    auto& seen = readings[i].seen;
    const bool is_token = catalog[i]->rules.noun == "token";
    store::RecordKey<Record>(store, keys[i]).update(seen, is_token ? dead : expired);
    if (is_token && seen.record.expires_at > seen.now()) with_time_left.push_back(catalog[i]->merchant);
  }
  return with_time_left;
}

}  // namespace

std::vector<std::string> end_tokens(const Registry& registry, const std::vector<std::string>& merchants) {
  if (merchants.empty()) return {};
  const token::Catalog catalog = credentials_of(registry, merchants);
  std::vector<std::string> with_time_left;
  if (store::Store* copies = registry.connections().copies()) {
    const auto key_of_copy = [&](const token::Credential& credential) {
      return token::LocalCopy(registry.connections(), credential).keys().record;
    };
    best_effort([&] { with_time_left = end_in(*copies, catalog, key_of_copy); });
  }
  if (registry.shared() == nullptr) return with_time_left;
  return end_in(*registry.shared(), catalog,
                [](const token::Credential& credential) { return credential.keys.record; });
}

void doubt_token(const Registry& registry, const std::string& merchant) {
  if (registry.shared() == nullptr) return;
  const token::CredentialPtr token = credentials_of(registry, {merchant}).front();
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
