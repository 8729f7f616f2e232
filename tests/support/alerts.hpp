// All that a scenario about alerts needs.
#pragma once

#include <deque>

#include "support/both_stores.hpp"
#include "support/fake_robot.hpp"
#include "support/redis_scenario.hpp"

namespace wxtoken::test {

/// As `FakeRobot::states` gives them.
inline const std::string critical = "wxtoken critical";
inline const std::string warning = "wxtoken warning";
inline const std::string recovery = "wxtoken ok";

inline App with_wrong_secret(App app = {}) {
  app.secret = "0123456789abcdef0123456789abcdef";
  return app;
}

/// Runs `refresh ARGS...`, for a test that cares only about what it posts.
inline void tick(const Host& host, const Strings& args = {}) { (void)host.run(concat({"refresh"}, args)); }

/// Three hosts with one config.
class Fleet {
 public:
  explicit Fleet(const Strings& sections) {
    for (const char* name : {"web1", "web2", "web3"}) hosts.emplace_back(name, sections);
  }

  void configure(const Strings& sections) const {
    for (const Host& host : hosts) host.configure(sections);
  }

  /// Each round runs `refresh` on all the hosts at the same moment.
  void tick(int rounds = 1) const {
    for (int round = 0; round < rounds; ++round) {
      std::deque<Process> ticks;
      for (const Host& host : hosts) ticks.push_back(host.start({"refresh"}));
      for (const Process& process : ticks) (void)process.wait();
    }
  }

  std::deque<Host> hosts;
};

}  // namespace wxtoken::test

namespace doctest {

template <>
struct StringMaker<wxtoken::test::Strings> {
  static String convert(const wxtoken::test::Strings& texts) { return wxtoken::test::join(texts, " | ").c_str(); }
};

}  // namespace doctest
