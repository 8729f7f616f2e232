// Tells which client sent a key.
#pragma once

#include "config/client_table.hpp"

namespace wxtoken::cgi {

struct Identified {
  const config::Client* client = nullptr;
  std::string why_not;  // for the log
};

// The one client that has this key. The time that it takes does not depend on how much of any key is right.
// A client whose key cannot be loaded has none, and a key that two clients have is nobody's.
Identified identify(const std::vector<config::Client>& clients, const Secret& key);

}  // namespace wxtoken::cgi
