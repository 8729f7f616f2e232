#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/connections.hpp"

// The checks of `doctor`. None makes a replacing fetch or changes a token's record, and none throws.
namespace wxtoken::doctor {

struct Check {
  enum class Result { ok, warning, failed };

  Result result = Result::ok;
  std::string topic;
  std::string text;  // for a warning or a failure, it ends with the fix
};

using Checks = std::vector<Check>;

// Each with whether all who run wxtoken need it, and not only whoever renews.
std::map<std::string, bool> files_with_secrets(const config::Config& config);

// File modes, state_dir and the timer.
Checks check_host(host::Connections& connections);

// Every node, our rights, the eviction policy and the clock.
Checks check_store(host::Connections& connections);

// The keys for pushes, the pushes and the merchants of each platform. `check_apps` includes them.
Checks check_platforms(host::Connections& connections);

// Who can read what cannot be fetched again.
Checks check_lasting_secrets(host::Connections& connections);

// Reachability and credentials, for each app.
Checks check_apps(host::Connections& connections, bool store_works);

}  // namespace wxtoken::doctor
