#pragma once

#include "host/connections.hpp"
#include "platform/records.hpp"
#include "rules/part.hpp"

namespace wxtoken::platform {

// Also before the first one has arrived.
bool pushes_have_stopped(const config::App& app, const Progress& progress, StoreTime now);

struct Warning {
  rules::Part part = rules::Part::none;
  std::string problem;
};

// What is wrong with a platform's pushes or its list, although its tokens may still work. It works on any host, and
// writes nothing.
std::optional<Warning> warning_of(host::Connections& connections, const config::App& app);

}  // namespace wxtoken::platform
