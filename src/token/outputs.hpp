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
sink::Standing standing_of(const OutputState& output, const Seen& seen, const rules::Rules& rules);

// Whether `publish` would write to it, or fail.
bool needs_work(const OutputState& output, const Seen& seen, const rules::Rules& rules);

// Whether an application may have found the token dead: it has dropped it from its key, or fetched one of its own.
bool casts_suspicion(const OutputState& output, const Seen& seen, const rules::Rules& rules);

struct Published {
  std::vector<Error> errors;
  std::optional<std::string> outage;  // that cut the work short
};

// One line for the failures of several outputs.
Error summary_of(const std::vector<Error>& errors);

// Brings each output up to date. One's failure stops no other. `surveyed` may hold reads of them that came before the
// last read of the record. Another program's token is overwritten only if ours is `known_to_work`.
Published publish(const Context& context, const std::vector<OutputState>& surveyed, bool known_to_work);

}  // namespace wxtoken::token
