#pragma once

#include "config/config.hpp"
#include "config/table.hpp"

namespace wxtoken::config {

// Reads the list `publish` of an app's table.
void read_publish(const Table& table, App& app, const Config& config);

}  // namespace wxtoken::config
