#include "cli/lock_report.hpp"
#include "cli/report.hpp"

namespace wxtoken::cli {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }
Json or_null(StoreTime time) { return time == StoreTime{} ? Json{} : Json(rfc3339(time)); }

Json failure_json(const token::Failure& failure, StoreTime now) {
  return Json::object({{"host", failure.caller.host},
                       {"part", failure.part},
                       {"message", failure.message},
                       {"errcode", or_null(failure.errcode)},
                       {"rid", or_null(failure.rid)},
                       {"ip", or_null(failure.ip)},
                       {"at", rfc3339(failure.at)},
                       {"retry_in", whole_seconds(failure.retry_at - now)}});
}

Json::Members row_members(const ops::StatusRow& row) {
  const token::Record& record = row.seen.record;
  std::vector<Json> errors;
  for (const token::Failure& failure : row.failures()) errors.push_back(failure_json(failure, row.seen.now()));
  return {{"state", name_of(row.verdict.health)},
          {"part", or_null(row.verdict.part)},
          {"problem", or_null(row.verdict.problem)},
          {"expires_in", whole_seconds(row.time_left())},
          {"expires_at", or_null(record.expires_at)},
          {"fingerprint", or_null(record.value.fingerprint())},
          {"renewed_at", or_null(record.issued_at)},
          {"renewed_by", or_null(record.renewed_by)},
          {"fetches_today", row.fetches_today()},
          {"lock", row.holder ? holder_json(*row.holder) : Json{}},
          {"errors", Json::array(errors)}};
}

}  // namespace

Json status_json(const ops::Status& status, const config::Config& config) {
  std::vector<Json> apps;
  for (auto row = status.rows.begin(); row != status.rows.end();) {
    const config::App& app = *row->subject.app;
    Json::Members members = row_members(*row);
    std::vector<Json> tickets;
    for (++row; row != status.rows.end() && row->subject.app == &app; ++row) {
      tickets.push_back(Json::object(row_members(*row)).with({{"ticket", row->subject.ticket}}));
    }
    members.insert(members.end(),
                   {{"app", app.name}, {"provider", app.account.provider_name}, {"tickets", Json::array(tickets)}});
    apps.push_back(Json::object(members));
  }
  const ops::StoreStatus& store = status.store;
  return Json::object({{"state", name_of(status.health)},
                       {"config", or_null(config.file)},
                       {"host", config.host},
                       {"store", Json::object({{"kind", store.kind},
                                               {"where", store.where},
                                               {"reachable", !store.outage},
                                               {"error", or_null(store.outage.value_or(""))}})},
                       {"apps", Json::array(apps)}});
}

Json unknown_json(const Error& cause) {
  return Json::object({{"state", name_of(ops::Health::unknown)}, {"error", cause.what()}, {"apps", Json::array({})}});
}

Json history_json(const std::vector<ops::HistoryRow>& rows) {
  std::vector<Json> events;
  events.reserve(rows.size());
  for (const auto& [label, event] : rows) {
    events.push_back(Json::object({{"app", label},
                                   {"at", rfc3339(event.at)},
                                   {"event", event.what},
                                   {"reason", event.reason},
                                   {"host", event.host},
                                   {"trace", event.trace},
                                   {"duration_ms", event.duration.count()},
                                   {"fingerprint", or_null(event.fingerprint)},
                                   {"errcode", or_null(event.errcode)},
                                   {"message", or_null(event.message)}}));
  }
  return Json::object({{"history", Json::array(events)}});
}

}  // namespace wxtoken::cli
