// Keeps a credential's outputs in step with its record.
#pragma once

#include "token/context.hpp"

namespace wxtoken::token {

// One output, as it was read.
struct OutputState {
  const sink::Sink* sink = nullptr;
  store::Snapshot held;
  std::optional<Error> error;  // why it cannot be named or read
};

// How an output stands against the record. Without a token to publish none is current, but each still shows what
// publishing would meet there.
sink::Standing standing_of(const OutputState& output, const Seen& seen);

// Whether `publish` would write to it, or fail.
bool needs_work(const OutputState& output, const Seen& seen);

struct Published {
  bool displaced = false;  // another program's token
  std::vector<Error> errors;
  std::optional<std::string> outage;  // that cut the work short
};

// Brings each output up to date. One's failure stops no other. `surveyed` may hold reads of them that came before the
// last read of the record.
Published publish(const Context& context, const std::vector<OutputState>& surveyed);

}  // namespace wxtoken::token
