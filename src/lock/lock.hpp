#pragma once

#include <functional>

#include "base/system.hpp"
#include "lock/queue.hpp"
#include "store/keys.hpp"
#include "store/record_key.hpp"

namespace wxtoken::lock {

// One claimant's view of one lock. "Busy" and "lost" are return values; only the store's failures are thrown.
class Lock {
 public:
  Lock(store::Store& store, System& system, const store::LockKeys& keys, Claim claim);

  // Reads the lock, and says whether this claimant could take it.
  bool available();
  bool try_take();
  // Queues for up to `wait`, and sits out an outage for as long. It leaves the queue early once `interrupted` says so,
  // or at once if the queue is full.
  bool take(Millis wait, const std::function<bool()>& interrupted);

  // Each returns false if this claimant does not hold the lock.
  bool extend();
  bool release(Millis keep_from_start = 0ms);

  // Releases it if that can be done. Otherwise the lease runs out.
  void abandon();

  // Frees the lock whoever has it. Returns the lease that was ended.
  std::optional<store::Seen<Lease>> break_open();

  [[nodiscard]] const Claim& claim() const { return claim_; }
  // As of the last call.
  [[nodiscard]] const store::Seen<Lease>& seen() const { return lease_; }
  [[nodiscard]] Line line() const { return line_at(queue_.record, lease_.record, lease_.now()); }
  // The lease ends no sooner than this.
  [[nodiscard]] LocalTime safe_until() const { return safe_until_; }

 private:
  bool grab();
  bool wait_in_queue(LocalTime deadline, const std::function<bool()>& interrupted);
  bool sleep_until(LocalTime time, store::Doorbell* doorbell, const std::function<bool()>& interrupted);
  bool join(LocalTime deadline, const std::function<bool()>& interrupted);
  void leave_queue(const std::vector<std::string>& waiter_ids);
  bool end_lease_of(const std::string& owner, Millis keep, store::Durability durability);

  store::Store& store_;
  System& system_;
  store::RecordKey<Lease> lease_key_;
  store::RecordKey<Queue> queue_key_;
  std::string wake_;
  Claim claim_;
  std::string waiter_id_;
  store::Seen<Lease> lease_;
  store::Seen<Queue> queue_;
  LocalTime safe_until_;
};

}  // namespace wxtoken::lock
