#pragma once

#include "sim/process.hpp"
#include "token/source.hpp"

// The promises, checked against what really happened. Nothing here calls the product's rules.

namespace wxtoken::sim {

/// A process can be paused between its last look at a store and printing, so the token is judged as of that look.
void check_printed(Process& process, const token::Token& token, const token::Wanted& options);

void check_printed_ticket(Process& process, const token::Token& ticket, Millis asked_at);

/// For a swap of the published key that is about to reach Redis.
void check_publishing(World& world, std::string_view who, const std::optional<std::string>& expected,
                      const std::string& value);

/// For the second use of a refresh token, which has just revoked the grant.
void check_lost_grant(World& world, std::string_view who, const std::string& token, const Rotation::Use& second);

/// Once the run is over: in no stretch of it were more replacing requests sent than the bucket allows.
void check_budget(World& world);

/// For the tenure that has just begun, which is the world's last.
void check_tenure(World& world);

/// Each store call that is still made after the deadline may take its own timeout.
void check_running_time(Process& process, Millis limit);

}  // namespace wxtoken::sim
