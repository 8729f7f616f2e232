#pragma once

#include "sink/target.hpp"

namespace wxtoken::sink {

std::vector<std::string> preset_names();

// Completes `entry`, which has the user's prefix, db, ticket and key secret, once for each key that the SDK reads.
// Empty if the SDK has no key for this provider's token or ticket.
std::vector<Target> apply_preset(std::string_view sdk, std::string_view provider, const Target& entry);

}  // namespace wxtoken::sink
