#pragma once

#include "cli/options.hpp"

namespace wxtoken::cli {

// Recognises `get [APP]` and `cgi`, with at most a config file beside it, and gives what `parse_arguments` would. These
// run before each API call, and setting up CLI11 would show in their time. Nothing for any other command line.
std::optional<Invocation> parse_plain_get(const Words& words);

}  // namespace wxtoken::cli
