// The two steps of a merchant's authorisation that `wxtoken authorize` offers.
#pragma once

#include "host/connections.hpp"

namespace wxtoken::platform {

// The page where a merchant authorises the platform, and is then sent to `redirect_url` with a code.
std::string authorization_link(host::Connections& connections, const config::App& app, const std::string& redirect_url);

// Stores a code, exchanges it, and fetches the merchant's token. Returns the merchant's appid. If a failure is thrown
// and the code is still good, a later tick exchanges it. `input` is the code, or the redirect's URL or query.
std::string authorize(host::Connections& connections, const config::App& app, const Secret& input);

}  // namespace wxtoken::platform
