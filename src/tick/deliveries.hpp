#pragma once

#include <deque>
#include <future>
#include <mutex>
#include <set>

#include "token/outputs.hpp"

namespace wxtoken::tick {

// Runs the commands of outputs on threads of their own, so that one that hangs takes no worker from a renewal.
// Commands that failed the last time come after the others, and leave some of the threads to them.
class Deliveries {
 public:
  // Called from any thread, one call at a time.
  using OnFailure = std::function<void(const token::Credential&, const Error&)>;

  explicit Deliveries(OnFailure failed) : failed_(std::move(failed)) {}
  Deliveries(const Deliveries&) = delete;
  Deliveries& operator=(const Deliveries&) = delete;

  // Returns at once. The same value for the same command is taken only once, so a failure waits for the next tick.
  void add(const token::Credential& credential, token::Delivery delivery);

  // Returns when all are done. Nothing may be added meanwhile.
  void finish();

 private:
  struct Task {
    const token::Credential* credential;
    token::Delivery delivery;
    LocalTime added_at;
  };

  void work();
  static std::optional<Error> carry_out(const Task& task);

  OnFailure failed_;
  std::mutex mutex_;
  std::set<std::pair<const sink::Sink*, std::string>> taken_;
  std::deque<Task> first_tries_;
  std::deque<Task> retries_;
  std::size_t workers_ = 0;
  std::size_t running_retries_ = 0;
  std::vector<std::future<void>> threads_;  // last, since its destruction waits for them
};

}  // namespace wxtoken::tick
