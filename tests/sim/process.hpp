#pragma once

#include "sim/world.hpp"

namespace wxtoken::sim {

/// The last that a process saw of the token's record in one store.
struct Sighting {
  std::string record;
  Millis locked_at{};  // when it took the renewal lock
  Millis at{};         // of the last read or write
};

/// What the checks need to know of a process's dealings.
struct Dealings {
  Sighting shared;
  Sighting copy;
  bool on_copy = false;       // it saw the copy last
  bool read_lagging = false;  // `shared` came from a replica that was behind
  bool breaks_in = false;     // it is `unlock --force`
  bool publishing = false;    // it has its token, and what it reads now is for the published key
  StoreTime store_clock;      // at the last sighting in Redis
  Millis refresh_token_written_at{};
  int fetches = 0;
  std::vector<Request*> requests;
  bool probed_alive = false;
  std::string probed_dead;
  Request* to_report = nullptr;  // it has arrived, and Redis has not been told the outcome
  bool redis_failed = false;     // since then
};

/// One run of the program, as the System that the product sees. It can be paused or killed at each step.
///
/// A killed process is not unwound, since destructors would then run that a kill skips. It runs on to its end instead,
/// in no time and cut off from everything, and its result is ignored.
class Process final : public System {
 public:
  Process(World& its_world, Host& its_host);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() override;

  LocalTime now() override { return host.monotonic_epoch + world.now() + skipped_; }
  void sleep(Millis duration) override;
  std::uint64_t random() override { return world.dice.bits(); }

  /// A point at which it may be paused or killed, `risk` times as likely as at most. Returns whether it still lives.
  bool step(int risk = 1);
  [[nodiscard]] bool killed() const { return killed_; }
  /// Since it started, pauses aside.
  [[nodiscard]] Millis running_time() const { return world.now() - started_at_ - paused_for_; }
  [[nodiscard]] Millis true_time(LocalTime time) const { return time - host.monotonic_epoch; }

  /// Takes a message to a server, where `serve` runs, and waits for the reply. `serve` may run after this has returned,
  /// so it must not refer to the process.
  enum class Delivery { answered, never_sent, no_reply };
  Delivery send(const LineFaults& faults, Millis cut_off_until, Millis timeout, const std::function<void()>& serve);

  World& world;
  Host& host;
  std::string name;
  Dealings dealings;

 private:
  Millis started_at_;
  Millis paused_for_{};
  Millis skipped_{};
  bool killed_ = false;
};

}  // namespace wxtoken::sim
