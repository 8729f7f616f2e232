#include "platform/merchant_tokens.hpp"

#include <map>
#include <ranges>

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

// The tokens that have been ended, by merchant.
using Ended = std::map<std::string, Record>;

// For a store that has lost the record: only a dead token is taken out of the outputs before its end.
std::optional<Record> put_back(const Record& copy, StoreTime now) {
  const StoreTime expires_at = copy.expires_at - copy.copy_offset;
  return expires_at > now ? dead({.value = copy.value, .expires_at = expires_at}, now) : std::nullopt;
}

void end_in(store::Store& store, const token::Catalog& catalog,
            const std::function<std::string(const token::Credential&)>& key_of, Ended& ended) {
  std::vector<std::string> keys;
  for (const auto& credential : catalog) keys.push_back(key_of(*credential));
  auto readings = store::read_each<Record>(store, keys);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    auto& seen = readings[i].seen;
    const std::string& merchant = catalog[i]->merchant;
    const bool is_token = catalog[i]->name == catalog[i]->app;
    store::RecordKey<Record>(store, keys[i]).update(seen, [&](const Record& record, StoreTime now) {
      if (!is_token) return expired(record, now);
      return record.value.empty() && ended.contains(merchant) ? put_back(ended.at(merchant), now) : dead(record, now);
    });
    if (is_token && !seen.record.value.empty()) ended.emplace(merchant, seen.record);
  }
}

}  // namespace

std::set<std::string> end_tokens(const Registry& registry, const std::vector<std::string>& merchants) {
  if (merchants.empty()) return {};
  const token::Catalog catalog = credentials_of(registry, merchants);
  Ended ended;
  if (store::Store* copies = registry.connections().copies()) {
    const auto key_of_copy = [&](const token::Credential& credential) {
      return token::LocalCopy(registry.connections(), credential).keys().record;
    };
    best_effort([&] { end_in(*copies, catalog, key_of_copy, ended); });
  }
  const auto shared_key = [](const token::Credential& credential) { return credential.keys.record; };
  if (registry.shared() != nullptr) end_in(*registry.shared(), catalog, shared_key, ended);
  const auto names = std::views::keys(ended);
  return {names.begin(), names.end()};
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
