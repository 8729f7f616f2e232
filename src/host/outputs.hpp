#pragma once

#include "config/config.hpp"

namespace wxtoken::host {

// The outputs that this host serves for one of an app's credentials. `kind` is empty for its token.
std::vector<std::shared_ptr<const sink::Sink>> outputs_of(const config::App& app, const std::string& kind);

}  // namespace wxtoken::host
