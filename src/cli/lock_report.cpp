#include "cli/lock_report.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "status/metrics.hpp"

namespace wxtoken::cli {
namespace {

using lock::RunState;

struct Gauge {
  std::string_view name;
  std::string_view help;
  std::int64_t (*value)(const status::RunRow& last);
};

constexpr auto gauges = std::to_array<Gauge>({
    {"job_last_success_timestamp_seconds", "When the job last ended with status 0, or 0.",
     [](const status::RunRow& last) { return whole_seconds(last.job_succeeded_at.time_since_epoch()); }},
    {"job_last_exit_status", "Of the last run that is over, or -1 if its end was never recorded.",
     [](const status::RunRow& last) { return last.run.ended ? last.run.exit_status : -1; }},
    {"job_last_start_timestamp_seconds", "When that run started.",
     [](const status::RunRow& last) { return whole_seconds(last.run.started_at.time_since_epoch()); }},
});

Colour colour_of(RunState state) {
  if (state == RunState::running) return Colour::plain;
  return state == RunState::succeeded ? Colour::green : Colour::red;
}

}  // namespace

std::string locks_text(const std::vector<status::LockRow>& rows) {
  if (rows.empty()) return "no lock is held\n";
  std::string text;
  for (const auto& [name, lease, waiters] : rows) {
    text += printable(name) + "\n";
    text += paragraph({"  "}, describe_state(lease.record, lease.now()));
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

std::string runs_text(const std::vector<status::RunRow>& rows, bool colour) {
  if (rows.empty()) return "no run is recorded\n";
  std::vector<Row> cells{{{"STARTED"}, {"LOCK"}, {"STATE"}, {"EXIT"}, {"TOOK"}, {"HOST"}, {"USER"}}};
  for (const status::RunRow& row : rows) {
    const lock::Run& run = row.run;
    cells.push_back({{.text = local_time(run.started_at), .whole = true},
                     {row.name},
                     {std::string(name_of(row.state)), colour_of(row.state)},
                     {run.ended ? std::to_string(run.exit_status) : "-"},
                     {run.ended ? format_duration(run.duration) : "-"},
                     {run.host},
                     {run.user}});
  }
  return join(table_lines(std::move(cells), colour), "");
}

Json runs_json(const std::vector<status::RunRow>& rows) {
  std::vector<Json> runs;
  runs.reserve(rows.size());
  for (const status::RunRow& row : rows) {
    const lock::Run& run = row.run;
    runs.push_back(Json::object({{"name", row.name},
                                 {"host", run.host},
                                 {"user", run.user},
                                 {"state", name_of(row.state)},
                                 {"started_at", rfc3339(run.started_at)},
                                 {"duration_ms", run.ended ? Json(run.duration.count()) : Json{}},
                                 {"exit_status", run.ended ? Json(run.exit_status) : Json{}}}));
  }
  return Json::object({{"runs", Json::array(runs)}});
}

std::string runs_metrics(const std::optional<std::vector<status::RunRow>>& rows) {
  std::string text = status::single_metric("job_history_up", "Whether the recorded runs could be read.", rows ? 1 : 0);
  if (!rows) return text;
  std::map<std::string, const status::RunRow*> last_runs;
  for (const status::RunRow& row : *rows) {
    if (row.state != RunState::running) last_runs[row.name] = &row;
  }
  if (last_runs.empty()) return text;
  for (const Gauge& gauge : gauges) {
    text += status::metric_header(gauge.name, gauge.help);
    for (const auto& [name, last] : last_runs) {
      text += fmt::format("wxtoken_{}{{name=\"{}\"}} {}\n", gauge.name, status::label_value(name), gauge.value(*last));
    }
  }
  return text;
}

Json holder_json(const store::Seen<lock::Lease>& seen) {
  const auto& [lease, at] = seen;
  if (!lease.held(at.now)) return {};
  return Json::object({{"host", lease.holder.host},
                       {"pid", lease.holder.pid},
                       {"kept", lease.kept(at.now)},
                       {"user", lease.holder.user},
                       {"description", lease.holder.description},
                       {"message", lease.holder.message},
                       {"since", rfc3339(lease.since)},
                       {"expires_in", whole_seconds(lease.deadline - at.now)},
                       {"fence", lease.fence}});
}

}  // namespace wxtoken::cli
