// Finds the apps that a request is about. Of apps.d, only the files of the client's own apps are read.
#pragma once

#include "base/log.hpp"
#include "config/config.hpp"

namespace wxtoken::cgi {

// Whether the config has an app of this name, sound or faulty. A merchant need only be well-formed.
bool is_defined(const config::Config& config, const config::AppPath& path);

// Leaves in the config only the apps that the client's list names.
void select_apps_of(config::Config& config, const config::Client& client);

// Those of the client's apps and merchants that have this appid.
std::vector<config::AppPath> find_by_appid(config::Config config, const config::Client& client,
                                           const std::string& appid, const Log& log);

}  // namespace wxtoken::cgi
