#pragma once

#include "config/config.hpp"

namespace wxtoken::config {

// The settings, with the apps of the main file. They come from `path` if that is not empty, else from the first of
// $WXTOKEN_CONFIG, the user's file and the system's, else from the environment alone.
// A fault in one app's table is not thrown: that app goes to `bad_apps`.
Config load(const std::string& path);

// The same for the text of one file.
Config parse(std::string_view text, const std::string& file);

}  // namespace wxtoken::config
