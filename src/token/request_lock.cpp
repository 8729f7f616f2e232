#include "token/request_lock.hpp"

namespace wxtoken::token {

using lock::Lease;

namespace {

// After the store's clock was set back, the lease of a dead process would last for as long as that step.
bool is_held(const Lease& lease, StoreTime now) {
  return lease.held(now) && !(lease.holder.automatic && lease.since > now + rules::clock_tolerance);
}

}  // namespace

void note_renewal(rules::Request& request, const store::Seen<Lease>& lease) {
  using enum rules::Renewal;
  request.renewal = free;
  if (!is_held(lease.record, lease.now())) return;
  request.renewal = lease.record.holder.automatic ? under_way : paused;
  request.holder = describe(lease.record, lease.now());
}

RequestLock::RequestLock(Connections& connections, RecordStore& records, const Credential& credential,
                         const store::LockKeys& keys, std::string description)
    : system_(connections.system()),
      records_(records),
      key_(records.store(), keys.lease),
      claim_{.holder = {.host = connections.process().host,
                        .pid = connections.process().pid,
                        .user = "wxtoken",
                        .description = std::move(description),
                        .automatic = true},
             .ttl = credential.rules.request_timeout + 2s} {}

void RequestLock::look() {
  key_.absorb(seen_, records_.read_with(key_.name()));
  seen_at_ = system_.now();
}

bool RequestLock::try_take() {
  claim_.holder.owner = system_.random_id();
  // Until the lease has been read, the clock of the record stands in. In a Cluster that is another server's.
  seen_.snapshot.now = seen_.now() == StoreTime{} ? records_.now() : now();
  key_.update(seen_, [&](const Lease& lease, StoreTime now) {
    return is_held(lease, now) ? std::nullopt : std::optional{granted(lease, claim_, now)};
  });
  seen_at_ = system_.now();
  held_ = seen_.record.holder.owner == claim_.holder.owner;
  return held_;
}

void RequestLock::release() {
  if (!std::exchange(held_, false)) return;
  if (!best_effort([&] { key_.swap(seen_, released(seen_.record, 0ms, now())); })) seen_ = {};
  seen_at_ = system_.now();
}

}  // namespace wxtoken::token
