#pragma once

#include "config/config.hpp"

// The files apps.d/NAME.toml beside the main file.
namespace wxtoken::config {

bool has_app_file(const Config& config, const std::string& name);

// Throws Exit::config if there is an apps.d that cannot be listed.
std::vector<std::string> names_of_app_files(const Config& config);

// Adds the app of this file to `config.apps`, or else to `config.bad_apps`.
void add_app_file(Config& config, const std::string& name);

// The same for every file.
void add_all_app_files(Config& config);

}  // namespace wxtoken::config
