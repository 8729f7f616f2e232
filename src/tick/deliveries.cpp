#include "tick/deliveries.hpp"

#include <system_error>

namespace wxtoken::tick {
namespace {

constexpr std::size_t max_at_once = 256;
constexpr std::size_t max_retries_at_once = max_at_once - 32;
// What has not begun by then is left to the next tick, so that ticks do not pile up.
constexpr Millis longest_wait = 55s;

}  // namespace

void Deliveries::add(const token::Credential& credential, token::Delivery delivery) {
  const bool is_retry = delivery.sink->last_failure().has_value();
  const std::scoped_lock lock(mutex_);
  if (!taken_.emplace(delivery.sink, delivery.item.value.fingerprint()).second) return;
  (is_retry ? retries_ : first_tries_).push_back({&credential, std::move(delivery), real_system().now()});
  if (workers_ == max_at_once) return;
  // A thread that has run out of work keeps its stack until it is joined.
  std::erase_if(threads_,
                [](const std::future<void>& thread) { return thread.wait_for(0s) == std::future_status::ready; });
  try {
    threads_.push_back(std::async(std::launch::async, [this] { work(); }));
    ++workers_;
  } catch (const std::system_error&) {
    return;  // a limit on threads only slows us down, since `finish` does what is left
  }
}

std::vector<Deliveries::Failure> Deliveries::finish() {
  threads_.clear();
  ++workers_;
  work();
  return std::exchange(failures_, {});
}

void Deliveries::work() {
  std::unique_lock lock(mutex_);
  while (!first_tries_.empty() || (!retries_.empty() && running_retries_ < max_retries_at_once)) {
    const bool is_retry = first_tries_.empty();
    std::deque<Task>& queue = is_retry ? retries_ : first_tries_;
    const Task task = std::move(queue.front());
    queue.pop_front();
    if (is_retry) ++running_retries_;
    lock.unlock();
    const std::optional<Error> error = carry_out(task);
    lock.lock();
    if (is_retry) --running_retries_;
    if (error) failures_.push_back({task.credential, *error});
  }
  --workers_;
}

std::optional<Error> Deliveries::carry_out(const Task& task) {
  const auto& [sink, item] = task.delivery;
  if (real_system().now() > task.added_at + longest_wait) {
    return Error(Exit::unavailable, sink->name() + " was left for the next tick, as too many other commands are slow");
  }
  try {
    sink->deliver(item);
    return std::nullopt;
  } catch (const std::exception& failure) {
    return as_error(failure);
  }
}

}  // namespace wxtoken::tick
