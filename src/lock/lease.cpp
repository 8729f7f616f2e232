#include "lock/lease.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/text.hpp"

namespace wxtoken::lock {
namespace {

void note_job_end(Lease& lease, StoreTime time) {
  const bool outlasts_job = time < lease.deadline;
  lease.job_ends = outlasts_job ? time : StoreTime{};
  lease.job_fence = outlasts_job ? lease.fence : 0;
}

}  // namespace

Lease granted(Lease lease, const Claim& claim, StoreTime now) {
  const std::int64_t microseconds = now.time_since_epoch().count() * 1000;
  lease.holder = claim.holder;
  lease.since = now;
  lease.deadline = now + std::max(claim.ttl, claim.at_least);
  lease.fence = std::max(lease.fence + 1, microseconds);
  note_job_end(lease, now + claim.ttl);
  return lease;
}

std::optional<Lease> extended(Lease lease, const Claim& claim, StoreTime now) {
  if (!lease.held_by(claim.holder.owner, now)) return std::nullopt;
  lease.deadline = std::max(lease.deadline, now + claim.ttl);
  if (lease.job_fence == lease.fence) note_job_end(lease, std::max(lease.job_ends, now + claim.ttl));
  if (!claim.holder.description.empty()) lease.holder.description = claim.holder.description;
  if (!claim.holder.message.empty()) lease.holder.message = claim.holder.message;
  return lease;
}

Lease released(Lease lease, Millis keep, StoreTime now) {
  const bool stays = keep > 0ms && lease.since + keep > now;
  lease.deadline = stays ? lease.since + keep : now;
  if (!stays) lease.holder = {};
  note_job_end(lease, now);
  return lease;
}

std::string describe(const Lease& lease, StoreTime now) {
  const Holder& holder = lease.holder;
  const std::string process = lease.kept(now) ? "" : fmt::format(" (pid {})", holder.pid);
  std::string text =
      fmt::format("{} on {}{} since {} ({} ago, {} left)", holder.user, holder.host, process, local_time(lease.since),
                  format_duration(now - lease.since), format_duration(lease.deadline - now));
  if (!holder.description.empty()) text += ": " + holder.description;
  if (!holder.message.empty()) text += "; " + holder.message;
  return text;
}

std::string describe_state(const Lease& lease, StoreTime now) {
  if (!lease.held(now)) return "free";
  return (lease.kept(now) ? "kept after its job, for " : "held by ") + describe(lease, now);
}

std::optional<std::string> name_flaw(std::string_view name) {
  if (name.empty()) return "is empty";
  if (name.size() > max_name_bytes) return fmt::format("is longer than {} bytes", max_name_bytes);
  if (printable(name) != name) return "holds a control character, or is not UTF-8";
  return std::nullopt;
}

std::string name_for_command(const std::vector<std::string>& command) {
  const std::string& program = command.front();
  const std::string label = abbreviate(printable(program.substr(program.rfind('/') + 1)), 64);
  return fmt::format("{}-{}", label, sha256_hex(join(command, {"\0", 1})).substr(0, 16));
}

}  // namespace wxtoken::lock
