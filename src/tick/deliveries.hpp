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
  struct Failure {
    const token::Credential* credential;
    Error error;
  };

  // Returns at once. The same value for the same command is taken only once, so a failure waits for the next tick.
  // The credential must live until `finish` returns.
  void add(const token::Credential& credential, token::Delivery delivery);

  // Returns when all are done. Nothing may be added meanwhile.
  [[nodiscard]] std::vector<Failure> finish();

 private:
  struct Task {
    const token::Credential* credential;
    token::Delivery delivery;
    LocalTime added_at;
  };

  void work();
  static std::optional<Error> carry_out(const Task& task);

  std::mutex mutex_;
  std::set<std::pair<const sink::Sink*, std::string>> taken_;
  std::deque<Task> first_tries_;
  std::deque<Task> retries_;
  std::vector<Failure> failures_;
  std::size_t workers_ = 0;
  std::size_t running_retries_ = 0;
  std::vector<std::future<void>> threads_;  // last, since its destruction waits for them
};

}  // namespace wxtoken::tick
