// What each tick notes on its host, so that `doctor` can tell whether a timer runs and how it fares.
#pragma once

#include "host/connections.hpp"

namespace wxtoken::host {

// One user's last tick.
struct TickNote {
  std::string user;
  StoreTime at;  // when it ended, on this host's clock
  std::int64_t exit_status = 0;
  std::string error;  // the gravest
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("user", self.user);
    field("at", self.at);
    field("exit_status", self.exit_status);
    field("error", self.error);
  }
};

// Neither throws.
void note_tick(Connections& connections, const std::optional<Error>& error);
// Those of this config, oldest first.
std::vector<TickNote> read_tick_notes(Connections& connections);

}  // namespace wxtoken::host
