// Times whole commands against each other, and prints the results as Markdown.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace wxtoken::test {

struct Contestant {
  std::string name;
  /// One run. Make it with `commands`.
  std::function<void()> run;
  /// Before each run, and not timed.
  std::function<void()> prepare = [] {};
};

/// Runs these one after another, without a shell, with no output, and throws if one fails.
std::function<void()> commands(std::vector<Strings> sequence);

/// `lanes` threads that each do `run` `times` times.
std::function<void()> crowd(int lanes, int times, std::function<void()> run);

double median(std::vector<double> values);

/// Each round runs every contestant once, in a new order, so that all of them meet the same noise. Prints each one's
/// median, and its ratio to that of the first.
void race(const std::string& title, int rounds, const std::vector<Contestant>& contestants);

/// Prints the peak resident memory of one run.
void weigh(const std::string& title, const Strings& command);

}  // namespace wxtoken::test
