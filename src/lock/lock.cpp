#include "lock/lock.hpp"

#include <algorithm>
#include <utility>

namespace wxtoken::lock {
namespace {

using store::Durability;

constexpr Millis slice = 100ms;  // between checks for an interruption
constexpr Millis short_job = 50ms;

}  // namespace

Lock::Lock(store::Store& store, System& system, const store::LockKeys& keys, Claim claim)
    : store_(store),
      system_(system),
      lease_key_(store, keys.lease),
      queue_key_(store, keys.queue),
      wake_(keys.wake),
      claim_(std::move(claim)),
      waiter_id_(claim_.holder.owner) {}

bool Lock::available() {
  auto snapshots = store_.read_many({lease_key_.name(), queue_key_.name()});
  lease_key_.absorb(lease_, std::move(snapshots[0]));
  queue_key_.absorb(queue_, std::move(snapshots[1]));
  return lease_.record.held_by(claim_.holder.owner, lease_.now()) ||
         is_turn_of(waiter_id_, queue_.record, lease_.record, lease_.now());
}

bool Lock::try_take() {
  // After a long pause between the read and the swap, the lease would be nearly over, and its fencing number could be
  // below that of a holder who came and went meanwhile. Taking it again mends both.
  constexpr int max_takes = 3;
  for (int takes = 0; available();) {
    const LocalTime read_at = lease_.snapshot.asked;
    std::vector<std::string> served{waiter_id_};
    for (std::size_t i = 0, lapsed = line().lapsed; i < lapsed; ++i) served.push_back(queue_.record.at(i).id);
    if (!grab()) continue;  // the record changed, perhaps only by expiring
    leave_queue(served);
    if (++takes == max_takes || system_.now() - read_at < std::min(claim_.ttl, linger) / 2) return true;
  }
  return false;
}

bool Lock::grab() {
  const Lease ours = granted(lease_.record, claim_, lease_.now());
  if (auto error = error_from([&] { lease_key_.swap(lease_, ours, Durability::confirmed); })) {
    // A write that the replicas did not confirm still stands on the primary.
    best_effort([&] {
      lease_ = lease_key_.read();
      end_lease_of(claim_.holder.owner, 0ms, Durability::relaxed);
    });
    throw std::move(*error);
  }
  safe_until_ = lease_.snapshot.local(lease_.record.deadline);
  return lease_.record.holder.owner == claim_.holder.owner;
}

bool Lock::take(Millis wait, const std::function<bool()>& interrupted) {
  if (wait == 0ms) return try_take();
  try {
    if (wait_in_queue(system_.now() + wait, interrupted)) return true;
  } catch (const Error&) {
    leave_queue({waiter_id_});
    throw;
  }
  leave_queue({waiter_id_});
  return false;
}

bool Lock::wait_in_queue(LocalTime deadline, const std::function<bool()>& interrupted) {
  std::unique_ptr<store::Doorbell> doorbell;
  std::string listening_as;
  while (true) {
    Millis pause = slice;
    try {
      if (try_take()) return true;
      if (system_.now() >= deadline || !join(deadline, interrupted)) return false;
      pause = poll_interval(waiter_id_, queue_.record, lease_.record, lease_.now());
      if (std::exchange(listening_as, waiter_id_) != waiter_id_) {
        doorbell = store_.listen(wake_ + waiter_id_);
        // It may have rung before we listened. The fewer are ahead, the likelier that is.
        pause = std::min(pause, 5ms * (static_cast<std::int64_t>(line().waiting) - 1));
      }
    } catch (const Outage&) {
      if (system_.now() >= deadline) throw;
    }
    if (!sleep_until(std::min(system_.now() + pause, deadline), doorbell.get(), interrupted)) return false;
  }
}

// Or until the doorbell rings, if there is one. False if interrupted.
bool Lock::sleep_until(LocalTime time, store::Doorbell* doorbell, const std::function<bool()>& interrupted) {
  for (bool rang = false; !rang && system_.now() < time;) {
    const Millis pause = std::min(time - system_.now(), slice);
    if (doorbell == nullptr) {
      system_.sleep(pause);
    } else {
      rang = doorbell->wait(pause);
    }
    if (interrupted()) return false;
  }
  return true;
}

// Also puts back a waiter that lost its place, or whose queue was lost. False if the queue is full, or if the wait
// ends first: far from the store, one can lose every compare-and-swap to those who are near.
bool Lock::join(LocalTime deadline, const std::function<bool()>& interrupted) {
  if (queue_.record.find(waiter_id_)) {
    const bool fades = queue_.snapshot.ttl < std::min(linger, queue_.record.keep(queue_.now()) / 2);
    if (fades) queue_key_.swap(queue_, queue_.record);
    return true;
  }
  // A crowd that arrives together spreads out, or each success would cost a failure of all the others.
  for (Millis spread = 1ms; system_.now() < deadline && !interrupted(); spread = std::min(4 * spread, turn)) {
    const Waiter waiter{claim_.holder.owner, queue_.now(), queue_.now() + (deadline - queue_.snapshot.asked)};
    const auto next = joined(queue_.record, waiter, queue_.now());
    if (!next) return false;
    if (queue_key_.swap(queue_, *next)) {
      waiter_id_ = next->at(next->size() - 1).id;
      return true;
    }
    system_.sleep(
        std::min(Millis{system_.random() % static_cast<std::uint64_t>(spread.count())}, deadline - system_.now()));
    queue_key_.absorb(queue_, store_.read(queue_key_.name()));
    if (queue_.record.find(waiter_id_)) return true;  // the swap took, and only its reply was lost
  }
  return false;
}

// A waiter that stays behind costs the others one turn, so leaving is not worth more time than that.
void Lock::leave_queue(const std::vector<std::string>& waiter_ids) {
  const LocalTime deadline = system_.now() + turn;
  best_effort([&] {
    queue_key_.update(queue_, [&](const Queue& queue, StoreTime) {
      return system_.now() < deadline ? without(queue, waiter_ids) : std::nullopt;
    });
  });
}

bool Lock::extend() {
  lease_ = lease_key_.read();
  const auto extension = [&](const Lease& lease, StoreTime now) { return extended(lease, claim_, now); };
  if (!lease_key_.update(lease_, extension, Durability::confirmed)) return false;
  safe_until_ = lease_.snapshot.local(lease_.record.deadline);
  return true;
}

// As durable as the taking: a release that a failover loses keeps everyone out for a whole lease.
bool Lock::release(Millis keep_from_start) {
  lease_ = lease_key_.read();
  return end_lease_of(claim_.holder.owner, keep_from_start, Durability::confirmed);
}

void Lock::abandon() {
  best_effort([&] { release(); });
}

std::optional<store::Seen<Lease>> Lock::break_open() {
  lease_ = lease_key_.read();
  store::Seen<Lease> before = lease_;
  if (!end_lease_of(before.record.holder.owner, 0ms, Durability::confirmed)) return std::nullopt;
  return before;
}

bool Lock::end_lease_of(const std::string& owner, Millis keep, Durability durability) {
  if (!lease_.record.held_by(owner, lease_.now())) return false;
  // From here on it counts as ours: if the swap's reply is lost, the retry may find the next holder already in place.
  lease_key_.update(
      lease_,
      [&](const Lease& lease, StoreTime now) {
        return lease.held_by(owner, now) ? std::optional{released(lease, keep, now)} : std::nullopt;
      },
      durability);
  best_effort([&] {
    // After a short job we still know who is next. If that one has just left, the one behind polls.
    const bool knows_next = line().waiting > 0 && system_.now() - queue_.snapshot.asked < short_job;
    if (!knows_next) queue_key_.absorb(queue_, store_.read(queue_key_.name()));
    if (const Line next = line(); next.waiting > 0) store_.ring(wake_ + queue_.record.at(next.lapsed).id);
  });
  return true;
}

}  // namespace wxtoken::lock
