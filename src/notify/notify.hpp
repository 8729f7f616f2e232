// Alerts, for the commands. Without [[notify]] each of these returns at once. One receiver's failure stops no other.
#pragma once

#include "notify/problems.hpp"
#include "status/undelivered.hpp"

namespace wxtoken::notify {

// Each returns what failed.
std::vector<Error> after_tick(host::Connections& connections, const Tick& tick);
std::vector<Error> after_job(host::Connections& connections, const Job& job);

// What a tick would post if it mended nothing that is failing. Nothing is posted or written.
std::string dry_run(host::Connections& connections, bool has_all_apps);

// The receivers that are not getting their alerts. Nothing is posted or written.
std::vector<status::Undelivered> undelivered(host::Connections& connections, bool store_works);

}  // namespace wxtoken::notify
