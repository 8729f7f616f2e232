// Runs an output's command below a process of its own, which adopts all that the command starts. So nothing escapes
// the time limit, and one command's descendants are never taken for another's.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/secret.hpp"
#include "base/time.hpp"

namespace wxtoken::sink {

struct Run {
  std::vector<std::string> words;
  std::vector<std::string> variables;  // "NAME=value"
  Secret input;
  Secret token;  // which `input` holds in some format
  Millis time_limit{};
};

// What went wrong, with no secret in it. Nothing after exit status 0.
using Problem = std::optional<std::string>;

// Returns when the run has ended. `report` is called first, in the supervisor, which goes on if the caller dies. What
// the command leaves running is stopped, unless it has succeeded.
Problem supervise(const Run& run, const std::function<void(const Problem&)>& report);

// The last line of a command's stderr, fit for a message. It is empty if it holds a part of the token, and whatever
// else looks like a secret is masked. Pure.
std::string last_words(std::string_view output, const Secret& token);

}  // namespace wxtoken::sink
