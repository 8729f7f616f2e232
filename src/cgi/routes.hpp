#pragma once

#include "base/log.hpp"
#include "cgi/response.hpp"
#include "config/config.hpp"

namespace wxtoken::cgi {

// Carries out a request that has no `refusal`. It throws if there is nothing to give, and `answer` then has what was
// known by that time.
void follow_route(const Request& request, config::Config config, const Log& log, Answer& answer);

}  // namespace wxtoken::cgi
