// What one run on one host knows about problems.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace wxtoken::notify {

enum class Level { ok, warning, critical };

// The cause of a recorded job that failed. The other causes are the parts that `status` names.
constexpr const char* job_cause = "job";

// A subject and a cause.
struct Problem {
  std::string subject;  // the same on all hosts, whatever they call the app
  std::string cause;
  std::string host;  // only if each host's is a problem of its own
  std::string name;  // of the subject, for people
  Level level = Level::warning;
  std::string text;      // what is wrong, and the next step
  std::string errcode;   // the issuer's, which tells like problems from unlike ones
  bool local = false;    // only this host can tell when it is over
  bool hearsay = false;  // read from the store, and not met by this run
};

struct View {
  std::string witness;          // this host and its config
  std::optional<StoreTime> at;  // when the shared store was read; nothing means now
  std::vector<Problem> problems;
  std::set<std::string> checked;  // subjects whose local problems are all in `problems`
  std::set<std::string> sound;    // subjects whose other problems are all in `problems`
  bool checked_all = false;       // as if `checked` had every subject, even one that has left the config
  bool has_all_subjects = false;  // one that `checked` lacks has left the config, or its platform
  bool store_works = true;
  bool waits_for_others = false;  // hearsay is told at the second run, however grave it is
};

}  // namespace wxtoken::notify
