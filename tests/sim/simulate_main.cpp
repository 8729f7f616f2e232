// usage: simulate SEED          replays one run, and prints its trace
//        simulate FIRST COUNT   runs that many seeds, and prints what happened in them
// With --refresh-tokens at the end, every run is of an app with a refresh token.
#include <fmt/core.h>

#include <iostream>

#include "base/text.hpp"
#include "sim/run.hpp"

namespace {

using namespace wxtoken;

void print(std::string_view title, const sim::Tally& tally) {
  std::cout << title << '\n';
  for (const auto& [what, times] : tally) std::cout << fmt::format("{:>10}  {}\n", times, what);
}

}  // namespace

int main(int argc, char** argv) {
  std::optional<sim::Provider> provider;
  if (std::string_view(argv[argc - 1]) == "--refresh-tokens") {
    provider = sim::Provider::rotating;
    --argc;
  }
  const std::int64_t first = argc > 1 ? parse_integer(argv[1]).value_or(-1) : -1;
  const std::int64_t count = argc > 2 ? parse_integer(argv[2]).value_or(-1) : 1;
  if (argc > 3 || first < 0 || count < 1) {
    std::cerr << "usage: simulate {SEED | FIRST COUNT} [--refresh-tokens]\n";
    return 64;
  }
  const auto seed = static_cast<std::uint64_t>(first);
  const sim::Report report = argc == 2 ? sim::run_seed(seed, sim::Sabotage::none, /*with_trace=*/true, provider)
                                       : sim::run_seeds(seed, static_cast<std::uint64_t>(count), provider);
  std::cout << report.trace;
  if (argc == 3) {
    print("events", report.events);
    print("excuses", report.excuses);
  }
  for (const auto& [promise, detail] : report.violations) std::cout << promise << ": " << detail << '\n';
  std::cout << report.violations.size() << " violations\n";
  return report.violations.empty() ? 0 : 1;
}
