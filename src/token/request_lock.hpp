#pragma once

#include "lock/lease.hpp"
#include "rules/request.hpp"
#include "token/record_store.hpp"

namespace wxtoken::token {

// Says in `request` who has the renewal lock.
void note_renewal(rules::Request& request, const store::Seen<lock::Lease>& lease);

// A lease that is held for one request to the issuer, so that the fleet sends it once. Nobody queues for it: the others
// watch the record. Safety rests on the record too, so no replica has to confirm it.
class RequestLock {
 public:
  RequestLock(Connections& connections, RecordStore& records, const Credential& credential, const store::LockKeys& keys,
              std::string description);
  RequestLock(const RequestLock&) = delete;
  RequestLock& operator=(const RequestLock&) = delete;
  ~RequestLock() { release(); }

  // Reads the lease and then the record. So if the lease is free, the record shows all that its last holder did.
  void look();
  // One round trip, if the lease is as last seen or was never taken.
  bool try_take();
  // If that fails, the lease runs out.
  void release();

  [[nodiscard]] const store::Seen<lock::Lease>& seen() const { return seen_; }

 private:
  [[nodiscard]] StoreTime now() const { return seen_.now() + at_least_between(seen_at_, system_.now()); }

  System& system_;
  RecordStore& records_;
  store::RecordKey<lock::Lease> key_;
  lock::Claim claim_;
  store::Seen<lock::Lease> seen_;
  LocalTime seen_at_;
  bool held_ = false;
};

}  // namespace wxtoken::token
