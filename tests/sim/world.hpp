#pragma once

#include <fmt/core.h>

#include <deque>

#include "sim/authority.hpp"
#include "sim/redis.hpp"
#include "sim/report.hpp"
#include "sim/rotation.hpp"
#include "sink/redis_key.hpp"
#include "token/connections.hpp"

namespace wxtoken::sim {

constexpr const char* refresh_token_key = "refresh";
constexpr const char* published_key = "published";

/// One machine. Its clocks are off by up to hours, and its state directory outlives its processes.
struct Host {
  Host(std::string host_name, const Scheduler& scheduler, StoreTime wall_epoch, LocalTime boot_epoch)
      : name(std::move(host_name)),
        epoch(wall_epoch),
        monotonic_epoch(boot_epoch),
        disk(no_system, [this, &scheduler] { return epoch + scheduler.now(); }) {}

  std::string name;
  StoreTime epoch;  // what its clocks showed when the run began
  LocalTime monotonic_epoch;
  test::ManualSystem no_system;
  test::MemoryStore disk;

  bool may_write = true;  // to Redis
  bool reads_replica = false;
  token::Strategy strategy = token::Strategy::fetch;

  Millis without_redis_until{};
  Millis without_issuer_until{};
  std::optional<Millis> read_lagging_replica_at;
};

/// One stretch in which a process has cause to believe that it holds the named lock.
struct Tenure {
  std::string holder;
  std::int64_t fence = 0;
  Millis granted_at{};
  Millis until{};
};

/// Everything that exists in one run.
struct World {
  World(std::uint64_t seed, const std::function<Setup(Dice&)>& choose_setup, bool with_trace);

  [[nodiscard]] Millis now() const { return scheduler.now(); }
  Host& any_host() { return hosts[static_cast<std::size_t>(dice.between(0, std::ssize(hosts) - 1))]; }
  Host& any_writer() { return hosts[static_cast<std::size_t>(dice.between(0, 1))]; }
  [[nodiscard]] bool has_secret(const Host& host) const { return &host != &hosts.back(); }
  Host& reader() { return hosts.back(); }

  /// The token, and then the ticket if the run has one.
  [[nodiscard]] token::Catalog catalog(bool has_secret) const;

  /// Adds a line to the trace.
  template <class... Args>
  void note(std::string_view who, fmt::format_string<Args...> format, Args&&... args) {
    if (traced) write_line(who, fmt::format(format, std::forward<Args>(args)...));
  }
  /// Counts it too. `what` is a literal.
  void event(std::string_view who, std::string_view what);
  void excuse(std::string_view who, std::string_view why);
  void violation(std::string_view who, std::string_view promise, const std::string& detail);

  Dice dice;
  Scheduler scheduler;
  Setup setup;
  Faults faults;
  store::CredentialKeys token_keys = store::credential_keys("w", "token", "app");
  issuer::Account account{.endpoints = {"issuer"}};
  sink::Target target{.pattern = published_key, .format = sink::find_format("raw")};
  Authority authority;
  Rotation rotation;
  Redis redis;
  std::deque<Host> hosts;  // two that have the secret, then one that does not
  std::int64_t processes = 0;

  std::map<std::string, Millis> marked_dead_at;  // in Redis, by token; cleared when Redis loses writes
  std::deque<Tenure> tenures;
  std::optional<Millis> lock_broken_at;

  bool traced;
  Report report;

 private:
  void write_line(std::string_view who, const std::string& text);
};

/// As the trace shows the scheduler's time: seconds, to three places.
std::string stamp(Millis time);

/// A stored record for the trace, with its times moved from a clock that began at `epoch` to the scheduler's.
std::string readable(const std::string& record, StoreTime epoch);

}  // namespace wxtoken::sim
