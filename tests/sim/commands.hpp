#pragma once

#include "sim/world.hpp"
#include "token/source.hpp"

// The subcommands, wired as the program wires them, each in a process of its own and under the referee's eye. They
// block the calling task.

namespace wxtoken::sim {

struct Outcome {
  std::string error;  // empty on success
  Secret token;
  bool from_copy = false;
};

Outcome get(World& world, Host& host, bool has_secret, const token::Wanted& wanted = {});
Outcome get_ticket(World& world, Host& host);

/// One tick, which stays for the token's end if it has to.
Outcome refresh(World& world, Host& host, bool eager = false);
Outcome force(World& world, Host& host);
/// With the first refresh token of a new grant.
Outcome authorize(World& world, Host& host);

/// `lock --wait WAIT -- CMD`, where CMD runs for `work`.
Outcome run_job(World& world, Host& host, Millis wait, Millis work);
/// `unlock --force`
void break_lock(World& world, Host& host);

}  // namespace wxtoken::sim
