#include "tick/worker_pool.hpp"

namespace wxtoken::tick {

void WorkerPool::add(const token::Credential& credential, Task task, LocalTime not_before) {
  const std::scoped_lock lock(mutex_);
  lanes_[credential.account->token_urls().front()].tasks.emplace(not_before, std::move(task));
  changed_.notify_one();
}

void WorkerPool::run(token::Connections& connections, std::size_t expected) {
  connections.in_parallel(std::min(expected, max_workers), [this](token::Connections& own) { work(own); });
  if (failure_) std::rethrow_exception(failure_);
}

void WorkerPool::work(token::Connections& connections) {
  std::unique_lock lock(mutex_);
  for (Lane* lane = next_lane(); lane != nullptr || running_ > 0; lane = next_lane()) {
    // A running task may add one that is more urgent.
    const Millis pause = lane == nullptr ? 1h : lane->tasks.begin()->first - connections.system().now();
    if (pause > 0ms && running_ > 0) {
      changed_.wait_for(lock, pause);
      continue;
    }
    const auto next = lane->tasks.extract(lane->tasks.begin());
    ++lane->running;
    ++running_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      if (pause > 0ms) connections.system().sleep(pause);
      next.mapped()(connections);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) failure_ = failure;
    --lane->running;
    if (--running_ == 0) changed_.notify_all();
  }
}

WorkerPool::Lane* WorkerPool::next_lane() {
  const auto rank = [](const Lane& lane) { return std::pair{lane.tasks.begin()->first, lane.running}; };
  Lane* best = nullptr;
  for (auto& [issuer, lane] : lanes_) {
    if (!lane.tasks.empty() && (best == nullptr || rank(lane) < rank(*best))) best = &lane;
  }
  return best;
}

}  // namespace wxtoken::tick
