#pragma once

#include "config/config.hpp"

namespace wxtoken::host {

// The outputs that this host serves for one of an app's credentials. `kind` is empty for a token, and `merchant` for
// the app's own credentials.
std::vector<std::shared_ptr<const sink::Sink>> outputs_of(const config::Config& config, const config::App& app,
                                                          const std::string& kind, const std::string& merchant = "");

}  // namespace wxtoken::host
