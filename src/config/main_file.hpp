#pragma once

#include <map>

#include "config/document.hpp"

namespace wxtoken::config {

struct MainFile {
  Node root;                                                // without the lines that are not TOML
  std::map<std::string, std::string> syntax_errors;         // by the name of the app whose table has such a line
  std::map<std::string, std::string> client_syntax_errors;  // the same for clients
};

// As parse_toml, but a line that is not TOML, and that plainly belongs to one app or client, is its fault alone.
// Any other could be a setting that all apps and locks depend on, so it is thrown.
MainFile parse_main_file(std::string_view text, const std::string& file);

}  // namespace wxtoken::config
