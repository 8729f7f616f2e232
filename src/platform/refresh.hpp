#pragma once

#include "host/connections.hpp"
#include "tick/tick.hpp"

namespace wxtoken::platform {

// `tick::run` for all selected apps and their merchants. The renewals come first. Then each platform exchanges its
// waiting codes and reads its list, and the merchants that this has added or changed are renewed too. What is
// left of those that have gone is taken out of the outputs.
void refresh(host::Connections& connections, bool eager, const tick::Observer& observer);

// What that would do besides renewing and publishing, a line for each step. Nothing is sent or written.
std::string describe_upkeep(host::Connections& connections, bool eager);

}  // namespace wxtoken::platform
