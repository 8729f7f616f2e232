#include "platform/catalog.hpp"

#include <fmt/core.h>

#include "host/catalog.hpp"
#include "platform/codes.hpp"
#include "platform/issuers.hpp"

namespace wxtoken::platform {
namespace {

token::Catalog named_tokens_of(host::Connections& connections, const config::App& app) {
  const token::CredentialPtr own = token_of(connections.config(), app);
  if (app.merchants.empty()) return {own};
  token::Catalog tokens;
  for (const std::string& appid : app.merchants) {
    tokens.push_back(merchant_of(connections.config(), app, own, {.appid = appid}));
    tokens.back()->naming_errors([&] { require_merchant(connections, app, appid); });
  }
  return tokens;
}

void add_named(token::Catalog& catalog, host::Connections& connections, const config::App& app) {
  for (const auto& token : named_tokens_of(connections, app))
    add_with_tickets(catalog, connections.config(), app, token);
}

}  // namespace

token::CredentialPtr token_of(const config::Config& config, const config::App& app) {
  return host::token_of(config, app, app.account.merchants ? with_verify_ticket(config, app) : nullptr);
}

token::CredentialPtr merchant_of(const config::Config& config, const config::App& app, token::CredentialPtr platform,
                                 const Merchant& merchant) {
  return host::merchant_of(config, app, std::move(platform), merchant.appid, with_refresh_token(config, app, merchant));
}

void add_with_tickets(token::Catalog& catalog, const config::Config& config, const config::App& app,
                      const token::CredentialPtr& token) {
  catalog.push_back(token);
  if (token->account->merchants) return;  // a platform's tickets are its merchants'
  for (const std::string& kind : app.tickets) catalog.push_back(host::child_of(config, app, token, kind));
}

token::CredentialPtr credential_of(const config::Config& config, const config::App& app, const std::string& ticket) {
  token::CredentialPtr token = token_of(config, app);
  if (!app.merchants.empty()) token = merchant_of(config, app, token, {.appid = app.merchants.front()});
  if (ticket.empty()) return token;
  if (token->account->merchants) {
    throw Error(Exit::usage, fmt::format("a platform has no tickets: name a merchant, as in {}/APPID", app.name));
  }
  if (token->account->provider->grant(ticket) == nullptr) throw Error(Exit::usage, "the app has no such ticket");
  return host::child_of(config, app, token, ticket);
}

token::Catalog named_tokens(host::Connections& connections) {
  token::Catalog tokens;
  for (const config::App& app : connections.config().apps) {
    std::ranges::move(named_tokens_of(connections, app), std::back_inserter(tokens));
  }
  return tokens;
}

token::Catalog named_catalog(host::Connections& connections) {
  token::Catalog catalog;
  for (const config::App& app : connections.config().apps) add_named(catalog, connections, app);
  return catalog;
}

token::Catalog catalog_of(host::Connections& connections) {
  const config::Config& config = connections.config();
  token::Catalog catalog;
  for (const config::App& app : config.apps) {
    add_named(catalog, connections, app);
    if (!app.account.merchants || !app.merchants.empty()) continue;
    const token::CredentialPtr platform = catalog.back();
    const Roster roster = with_registry(connections, config, app, std::mem_fn(&Registry::roster));
    for (const Merchant& merchant : roster.merchants) {
      if (merchant.is_active()) add_with_tickets(catalog, config, app, merchant_of(config, app, platform, merchant));
    }
  }
  return catalog;
}

bool has_merchant(host::Connections& connections, const config::App& app, const std::string& appid) {
  return with_registry(connections, connections.config(), app,
                       [&](const Registry& registry) { return registry.find(appid).is_active(); });
}

std::optional<Error> refusal_of(const Registry& registry, const std::string& appid) {
  const config::App& app = registry.app();
  const Merchant merchant = registry.find(appid);
  if (merchant.is_active()) return std::nullopt;
  const bool is_waiting = has_waiting_code(registry, merchant);
  // Without Redis, a merchant that this host has not heard of may well be known there.
  if (registry.shared() == nullptr && (is_waiting || merchant.is_unknown())) return std::nullopt;
  if (is_waiting) {
    return Error(Exit::usage, fmt::format("unknown merchant so far: it has authorised the platform, and the next "
                                          "`wxtoken refresh {}` on a host that has the secret adds it",
                                          app.name));
  }
  if (merchant.is_unknown() && !registry.progress().has_had_a_push()) {
    return Error(Exit::usage, fmt::format("unknown merchant, as {}", no_verify_ticket(app).what()));
  }
  return not_a_merchant(app, merchant);
}

void require_merchant(host::Connections& connections, const config::App& app, const std::string& appid) {
  const auto ask = [&](const Registry& registry) { return refusal_of(registry, appid); };
  if (const auto refusal = with_registry(connections, connections.config(), app, ask)) throw Error(*refusal);
}

}  // namespace wxtoken::platform
