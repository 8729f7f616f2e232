#pragma once

#include "token/context.hpp"

namespace wxtoken::token {

// Whether the stored token still works, going by a probe that was sent after `since`. One caller sends it for all, at
// least `spacing` after the last, and writes the result into the record. A caller without write rights sends its own.
issuer::Verdict probe(const Context& context, StoreTime since, Millis spacing);

}  // namespace wxtoken::token
