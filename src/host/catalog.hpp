// The credentials that a config describes. They point into the config, which must outlive them.
#pragma once

#include "config/config.hpp"
#include "token/credential.hpp"

namespace wxtoken::host {

// The app's own token.
token::CredentialPtr token_of(const config::Config& config, const config::App& app);

// What the app's provider grants under this `kind` to whoever has the `parent`. The provider must know the kind.
token::CredentialPtr child_of(const config::Config& config, const config::App& app, token::CredentialPtr parent,
                              const std::string& kind);

// Each app's token, followed by the children that it keeps fresh.
token::Catalog catalog_of(const config::Config& config);

}  // namespace wxtoken::host
