#pragma once

#include "rules/check.hpp"
#include "token/context.hpp"

namespace wxtoken::token {

// Whether the stored token still works. One caller sends the probe for all, and writes the result into the record.
// A caller without write rights sends its own. `command_began` is when this one first read the record.
issuer::Verdict probe(const Context& context, const rules::ProbeTerms& terms, StoreTime command_began);

}  // namespace wxtoken::token
