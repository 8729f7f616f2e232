#pragma once

#include "rules/check.hpp"
#include "rules/request.hpp"
#include "rules/rules.hpp"

namespace wxtoken::rules {

enum class Action {
  serve,  // the command is done, and the record is its answer
  fetch,
  probe,
  wait,  // and read the record and the renewal lock again
  refuse,
};

struct Decision {
  Action action = Action::serve;
  std::optional<Need> need;       // why the issuer should be asked, whether or not it can be
  std::optional<Error> obstacle;  // to that, or the reason to refuse
  // For `wait`: the latest time to look again. For a tick's `serve`: when to come back, if that is before the next one.
  std::optional<StoreTime> until;
  ProbeTerms probe;
  Millis kept_back{};  // of the command's time, for the steps that may follow a `fetch`

  // Whether there is nothing to do, and nothing to wish for.
  [[nodiscard]] bool is_idle() const { return action == Action::serve && !need && !until; }
};

// The next step of a command. It is asked again after each step, until it says serve or refuse. `get`, the tick and
// `--dry-run` all go by it. Pure.
Decision decide(const Record& record, const Rules& rules, const Request& request, StoreTime now);

}  // namespace wxtoken::rules
