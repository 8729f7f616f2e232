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

// Whether this host keeps it in a file, or hands it to a command.
bool has_local_outputs(const Credential& credential);

// What went wrong with those the last time. Only this host knows.
std::vector<Error> local_failures(const Credential& credential);

// A run of a command that is due.
struct Delivery {
  const sink::Sink* sink = nullptr;
  sink::Item item;
};

struct Published {
  std::vector<Error> key_errors;
  std::vector<Error> local_errors;
  std::optional<std::string> outage;  // that cut the work short
  std::vector<Delivery> deliveries;   // left to the caller

  [[nodiscard]] std::vector<Error> errors() const;
};

// One line for the failures of several outputs.
Error summary_of(const std::vector<Error>& errors);

// How far the record can be trusted against another token that is found in a key.
enum class Trust {
  copy,   // it is this host's copy, and the shared store is down
  doubt,  // the probe has not confirmed its token
  works,
};

// Brings each output up to date. One's failure stops no other. `preloaded` may hold reads of them that came before the
// last read of the record.
Published publish(const Context& context, const std::vector<OutputState>& preloaded, Trust trust);

// All that can be done for the outputs when no record can be read. A failure is noted for `status`.
void remove_ended_files(Connections& connections, const Credential& credential);

}  // namespace wxtoken::token
