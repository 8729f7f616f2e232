#pragma once

#include "host/connections.hpp"
#include "platform/registry.hpp"
#include "rules/part.hpp"

namespace wxtoken::platform {

// Also before the first one has arrived.
bool pushes_have_stopped(const config::App& app, const Progress& progress, StoreTime now);

// False for an app that is no platform, and while the shared store cannot be read.
bool awaits_first_push(host::Connections& connections, const config::App& app);

struct Warning {
  rules::Part part = rules::Part::none;
  std::string problem;
  bool lacks_ticket = false;  // so no tick can fetch the platform's token
};

// So that `warning_of` tells of it for an hour, or until the merchant has been added.
void note_failed_code(const Registry& registry, const std::string& merchant, const Error& error);

// What is wrong with a platform's pushes, its codes or its list, although its tokens may still work. It works on any
// host, and writes nothing.
std::optional<Warning> warning_of(host::Connections& connections, const config::App& app);

}  // namespace wxtoken::platform
