#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "token/connections.hpp"

namespace wxtoken::tick {

// Tasks for a bounded number of threads, each of which keeps its own connections.
class WorkerPool {
 public:
  using Task = std::function<void(token::Connections&)>;
  static constexpr std::size_t max_workers = 48;

  // Each issuer's tasks start in order of time, and then of adding. The issuers share the workers evenly, so that a
  // slow one cannot take them all. A task may add others.
  void add(const token::Credential& credential, Task task, LocalTime not_before = {});

  // Returns when all are done. `expected` tasks could use as many workers. A task's exception is rethrown here.
  void run(token::Connections& connections, std::size_t expected);

 private:
  struct Lane {
    std::multimap<LocalTime, Task> tasks;
    std::size_t running = 0;
  };

  void work(token::Connections& connections);
  // Null if no task is left.
  Lane* next_lane();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Lane> lanes_;
  std::size_t running_ = 0;
  std::exception_ptr failure_;
};

}  // namespace wxtoken::tick
