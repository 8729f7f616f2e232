#pragma once

#include "config/table.hpp"
#include "issuer/account.hpp"

namespace wxtoken::config {

// Why secrets may not be sent to `url`, if they may not.
std::optional<std::string> url_flaw(std::string_view url, bool allow_http);
// The same for a URL that paths are added to.
std::optional<std::string> endpoint_flaw(std::string_view url, bool allow_http);
std::string without_trailing_slashes(std::string_view url);

// The keys of an app that only this provider takes.
Keys provider_keys(std::string_view provider);
// Those that hold secrets, and may also end in _file or _env.
Keys provider_secrets(std::string_view provider);

// Reads who the app is and how its issuer is asked.
issuer::Account read_account(const Table& app, const std::string& provider, bool allow_http);

}  // namespace wxtoken::config
