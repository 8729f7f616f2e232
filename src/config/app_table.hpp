#pragma once

#include "config/config.hpp"
#include "config/table.hpp"

namespace wxtoken::config {

// Whether `name` can be an app's, and so a file's in apps.d.
bool is_app_name(std::string_view name);

// Why this account has no such ticket, if it has none.
std::optional<std::string> ticket_flaw(const issuer::Account& account, const std::string& type);

// Adds [apps.NAME], or apps.d/NAME.toml, to `config.apps`, or else to `config.bad_apps`.
void add_app(Config& config, const std::string& name, const Table& table);

// Adds a ticket to those that `refresh` renews. It fails at `key` if the provider has no such ticket.
void keep_fresh(App& app, const std::string& ticket, const Table& table, std::string_view key);

}  // namespace wxtoken::config
