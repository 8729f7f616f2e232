// The credentials that a config describes. They point into the config, which must outlive them.
#pragma once

#include "config/config.hpp"
#include "token/credential.hpp"

namespace wxtoken::host {

// The app's own token.
token::CredentialPtr token_of(const config::Config& config, const config::App& app, token::WrapIssuer wrap = {});

// The token of one of a platform's merchants.
token::CredentialPtr merchant_of(const config::Config& config, const config::App& app, token::CredentialPtr platform,
                                 const std::string& merchant, token::WrapIssuer wrap);

// What the parent's provider grants under this `kind` to whoever has the `parent`. The provider must know the kind.
token::CredentialPtr child_of(const config::Config& config, const config::App& app, token::CredentialPtr parent,
                              const std::string& kind);

// Each app's token, followed by the children that it keeps fresh. It knows no merchants: see platform/catalog.hpp.
token::Catalog catalog_of(const config::Config& config);

}  // namespace wxtoken::host
