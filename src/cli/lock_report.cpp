#include "cli/lock_report.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/output.hpp"

namespace wxtoken::cli {

std::string locks_text(const std::vector<status::LockRow>& rows) {
  if (rows.empty()) return "no lock is held\n";
  std::string text;
  for (const auto& [name, lease, waiters] : rows) {
    text += printable(name) + "\n";
    text +=
        paragraph({"  "}, lease.record.held(lease.now()) ? "held by " + describe(lease.record, lease.now()) : "free");
    if (waiters > 0) text += fmt::format("  {} waiting\n", waiters);
  }
  return text;
}

Json locks_json(const std::vector<status::LockRow>& rows) {
  std::vector<Json> locks;
  locks.reserve(rows.size());
  for (const auto& [name, lease, waiters] : rows) {
    locks.push_back(Json::object({{"name", name}, {"holder", holder_json(lease)}, {"waiters", waiters}}));
  }
  return Json::object({{"locks", Json::array(locks)}});
}

Json holder_json(const store::Seen<lock::Lease>& seen) {
  const auto& [lease, at] = seen;
  if (!lease.held(at.now)) return {};
  return Json::object({{"host", lease.holder.host},
                       {"pid", lease.holder.pid},
                       {"user", lease.holder.user},
                       {"description", lease.holder.description},
                       {"message", lease.holder.message},
                       {"since", rfc3339(lease.since)},
                       {"expires_in", whole_seconds(lease.deadline - at.now)},
                       {"fence", lease.fence}});
}

}  // namespace wxtoken::cli
