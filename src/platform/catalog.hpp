// The credentials of any app. For a platform they include its merchants', which only the store knows.
#pragma once

#include "host/connections.hpp"
#include "platform/registry.hpp"

namespace wxtoken::platform {

// The app's own token.
token::CredentialPtr token_of(const config::Config& config, const config::App& app);

token::CredentialPtr merchant_of(const config::Config& config, const config::App& app, token::CredentialPtr platform,
                                 const Merchant& merchant);

// Adds a token, followed by the tickets that are kept fresh with it.
void add_with_tickets(token::Catalog& catalog, const config::Config& config, const config::App& app,
                      const token::CredentialPtr& token);

// What a name that `config::select_app` has read stands for: the token of the app or of the merchant, or its ticket.
// It reads nothing. Throws Exit::usage if there can be no such ticket.
token::CredentialPtr credential_of(const config::Config& config, const config::App& app,
                                   const std::string& ticket = "");

// The token of each selected app, or of each merchant that was named in its place. Throws Exit::usage if one of these
// merchants is unknown or has left.
token::Catalog named_tokens(host::Connections& connections);

// The same with their tickets.
token::Catalog named_catalog(host::Connections& connections);

// The same, and all merchants of each platform that was selected as a whole. While Redis is down, it goes by this
// host's files.
token::Catalog catalog_of(host::Connections& connections);

// Whether the platform has this merchant now. While Redis is down, it goes by this host's files.
bool has_merchant(host::Connections& connections, const config::App& app, const std::string& appid);

// Exit::usage, without the merchant's name, if it is unknown or has left. The second throws it.
std::optional<Error> refusal_of(const Registry& registry, const std::string& appid);
void require_merchant(host::Connections& connections, const config::App& app, const std::string& appid);

}  // namespace wxtoken::platform
