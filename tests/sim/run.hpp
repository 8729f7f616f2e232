#pragma once

#include "sim/report.hpp"
#include "sim/setup.hpp"

namespace wxtoken::sim {

/// Three hosts go through a few bursts of commands and faults, placed where the token is due, ending or in doubt. Then
/// the faults stop, and one tick must put all right. The seed decides everything, and a trace changes nothing.
Report run_seed(std::uint64_t seed, Sabotage sabotage = Sabotage::none, bool with_trace = false,
                std::optional<Provider> provider = std::nullopt);

/// The sum of the runs of `count` seeds. Each violation names its seed.
Report run_seeds(std::uint64_t first, std::uint64_t count, std::optional<Provider> provider = std::nullopt);

}  // namespace wxtoken::sim
