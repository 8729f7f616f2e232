#pragma once

#include <algorithm>

#include "sim/scheduler.hpp"
#include "support/memory_store.hpp"

namespace wxtoken::sim {

/// A primary and its replica, which has every write at once unless it is told to fall behind.
class Redis {
 public:
  enum class Lag {
    slight,      // it catches up whenever a write waits for it
    stalled,     // a write that waits for it fails
    overlooked,  // another replica confirms the writes, so a failover to this one loses them despite WAIT
  };
  /// A stretch of the scheduler's time whose confirmed writes are gone.
  struct Loss {
    Millis from;
    Millis to;
  };

  Redis(const Scheduler& scheduler, StoreTime epoch)
      : scheduler_(scheduler),
        epoch_(epoch),
        primary_(std::in_place, no_system_, [this] { return epoch_ + scheduler_.now(); }) {}

  /// What its clock would have shown when the run began.
  [[nodiscard]] StoreTime epoch() const { return epoch_; }
  void set_clock_back(Millis step) {
    epoch_ -= step;
    set_back_by_ += step;
    steps_.push_back(scheduler_.now());
  }
  [[nodiscard]] Millis set_back_by() const { return set_back_by_; }
  [[nodiscard]] bool was_set_back_since(Millis time) const { return !steps_.empty() && steps_.back() >= time; }
  store::Store& primary() { return *primary_; }
  store::Store& replica() { return behind_ ? *behind_ : *primary_; }
  [[nodiscard]] bool is_lagging() const { return behind_.has_value(); }

  /// WAIT.
  bool confirm() {
    if (behind_ && lag_ == Lag::slight) behind_.emplace(*primary_);
    return !behind_ || lag_ != Lag::stalled;
  }

  void fall_behind(Lag lag) {
    lag_ = lag;
    behind_since_ = scheduler_.now();
    behind_.emplace(*primary_);
  }
  void catch_up() { behind_.reset(); }
  void fail_over() {
    primary_.emplace(behind_.value());
    if (lag_ == Lag::overlooked) rollbacks_.push_back({behind_since_, scheduler_.now()});
    if (lag_ == Lag::overlooked) amnesias_.push_back(scheduler_.now());
    catch_up();
  }
  void flush() {
    primary_->flush();
    if (behind_) behind_->flush();
    amnesias_.push_back(scheduler_.now());
  }

  /// Whether a failover lost what was confirmed at that time.
  [[nodiscard]] bool rolled_back(Millis time) const {
    return std::ranges::any_of(rollbacks_, [&](const Loss& loss) { return loss.from <= time && time <= loss.to; });
  }
  /// How many flushes and such failovers there were in a stretch of time.
  [[nodiscard]] std::int64_t amnesias(Millis from, Millis to) const {
    return std::ranges::count_if(amnesias_, [&](Millis time) { return from <= time && time <= to; });
  }

 private:
  const Scheduler& scheduler_;
  StoreTime epoch_;
  test::ManualSystem no_system_;  // each connection dates its own requests
  std::optional<test::MemoryStore> primary_;
  std::optional<test::MemoryStore> behind_;
  Lag lag_ = Lag::slight;
  Millis behind_since_{};
  std::vector<Loss> rollbacks_;
  std::vector<Millis> amnesias_;
  std::vector<Millis> steps_;
  Millis set_back_by_{};
};

}  // namespace wxtoken::sim
