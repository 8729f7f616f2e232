#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"

// The rules of a lock, as pure functions of its record and the store's clock.
namespace wxtoken::lock {

constexpr std::size_t max_name_bytes = 256;
constexpr std::size_t max_text_bytes = 1024;  // a description, a message or a user name

// A freed lock's record stays this long, to carry its fencing number and the moment that it was freed.
constexpr Millis linger = 60s;

struct Holder {
  std::string owner;  // random, and the only proof of holding
  std::string host;
  std::int64_t pid = 0;
  std::string user;
  std::string description;
  std::string message;
  bool automatic = false;  // wxtoken's own, held for one request; otherwise a person's or a job's
};

// What someone asks of a lock.
struct Claim {
  Holder holder;
  Millis ttl{};
  Millis at_least{};  // from when it is taken, so that not even a crash frees it sooner
};

struct Lease {
  static constexpr std::string_view kind = "lock";

  Holder holder;
  StoreTime since;
  StoreTime deadline;  // once the lock is free: since when
  std::int64_t fence = 0;
  // For a lock that outlasts its job: when the job ended, or by when it is dead unless the lease is renewed. Older
  // versions carry these over to the next holder, so they count only while `job_fence` is `fence`.
  StoreTime job_ends;
  std::int64_t job_fence = 0;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("owner", self.holder.owner);
    field("host", self.holder.host);
    field("pid", self.holder.pid);
    field("user", self.holder.user);
    field("description", self.holder.description);
    field("message", self.holder.message);
    field("automatic", self.holder.automatic);
    field("since", self.since);
    field("deadline", self.deadline);
    field("fence", self.fence);
    field("job_ends", self.job_ends);
    field("job_fence", self.job_fence);
  }
  [[nodiscard]] Millis keep(StoreTime now) const { return deadline - now + linger; }

  [[nodiscard]] bool held(StoreTime now) const { return !holder.owner.empty() && now < deadline; }
  // Still held, although its job is over.
  [[nodiscard]] bool kept(StoreTime now) const {
    return held(now) && fence != 0 && job_fence == fence && now >= job_ends;
  }
  [[nodiscard]] bool held_by_hand(StoreTime now) const { return held(now) && !holder.automatic; }
  [[nodiscard]] bool held_by(std::string_view owner, StoreTime now) const { return held(now) && holder.owner == owner; }
};

// The fencing number is above the last one and above the clock, so it still rises after the record is lost.
Lease granted(Lease lease, const Claim& claim, StoreTime now);

// Nothing if the claim's owner no longer holds the lock: a lost lease is never revived. Nor is a lease ever
// shortened, since a running job counts on its deadline.
std::optional<Lease> extended(Lease lease, const Claim& claim, StoreTime now);

// Freed, or left to run out `keep` after it was taken if that is still to come.
Lease released(Lease lease, Millis keep, StoreTime now);

// "alice on web-1 (pid 7) since ..., 2m left: nightly import"
std::string describe(const Lease& lease, StoreTime now);

// "free", "held by alice ..." or "kept after its job, for alice ..."
std::string describe_state(const Lease& lease, StoreTime now);

// Why `name` cannot be a lock's name, if it cannot.
std::optional<std::string> name_flaw(std::string_view name);

// The same for the same command on every host. It shows the program and hides the arguments, which may hold secrets.
std::string name_for_command(const std::vector<std::string>& command);

}  // namespace wxtoken::lock
