#include "cli/lock_report.hpp"
#include "cli/merchant_summary.hpp"
#include "cli/report.hpp"

namespace wxtoken::cli {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }
Json or_null(StoreTime time) { return time == StoreTime{} ? Json{} : Json(rfc3339(time)); }

Json failure_json(const rules::Failure& failure, StoreTime now) {
  return Json::object({{"host", failure.caller.host},
                       {"part", name_of(failure.part)},
                       {"message", failure.message},
                       {"errcode", or_null(failure.errcode)},
                       {"rid", or_null(failure.rid)},
                       {"ip", or_null(failure.ip)},
                       {"at", rfc3339(failure.at)},
                       {"retry_in", whole_seconds(failure.retry_at - now)}});
}

Json::Members row_members(const status::StatusRow& row) {
  const rules::Record& record = row.seen.record;
  std::vector<Json> errors;
  for (const rules::Failure& failure : row.failures()) errors.push_back(failure_json(failure, row.seen.now()));
  std::vector<Json> publish_errors;
  for (const rules::OutputFailure& failure : row.output_failures()) {
    publish_errors.push_back(
        Json::object({{"host", failure.host}, {"message", failure.message}, {"at", rfc3339(failure.at)}}));
  }
  return {{"state", name_of(row.diagnosis.health)},
          {"part", to_json(row.diagnosis.part)},
          {"problem", or_null(row.diagnosis.problem)},
          {"expires_in", whole_seconds(row.time_left())},
          {"expires_at", or_null(record.expires_at)},
          {"fingerprint", or_null(record.value.fingerprint())},
          {"renewed_at", or_null(record.issued_at)},
          {"renewed_by", or_null(record.renewed_by)},
          {"confirmed_at", or_null(row.confirmed_at())},
          {"fetches_today", row.fetches_today()},
          {"lock", row.is_locked() ? holder_json(row.renewal) : Json{}},
          {"errors", Json::array(errors)},
          {"publish_errors", Json::array(publish_errors)}};
}

Json merchants_json(const MerchantSummary& merchants) {
  return Json::object({{"total", merchants.total}, {"healthy", merchants.healthy}});
}

}  // namespace

Json status_json(const status::Status& status, const config::Config& config) {
  std::vector<Json> apps;
  const auto [rows, merchants] = sum_up_merchants(status);
  for (auto row = rows.begin(); row != rows.end();) {
    const token::Credential& app = *(*row)->credential;
    Json::Members members = row_members(**row);
    if (merchants.contains(app.name)) members.emplace_back("merchants", merchants_json(merchants.at(app.name)));
    std::vector<Json> tickets;
    for (++row; row != rows.end() && (*row)->credential->app == app.app; ++row) {
      tickets.push_back(Json::object(row_members(**row)).with({{"ticket", (*row)->credential->kind}}));
    }
    members.insert(members.end(), {{"app", app.name},
                                   {"provider", app.account != nullptr ? Json(app.account->provider_name) : Json{}},
                                   {"tickets", Json::array(tickets)}});
    apps.push_back(Json::object(members));
  }
  std::vector<Json> undelivered;
  for (const auto& [receiver, host, message, at] : status.alerts.value_or(std::vector<status::Undelivered>{})) {
    undelivered.push_back(
        Json::object({{"receiver", receiver}, {"host", host}, {"message", message}, {"at", rfc3339(at)}}));
  }
  const status::StoreStatus& store = status.store;
  return Json::object({{"state", name_of(status.health)},
                       {"config", or_null(config.file)},
                       {"host", config.host},
                       {"store", Json::object({{"kind", store.kind},
                                               {"where", store.where},
                                               {"reachable", !store.outage},
                                               {"error", or_null(store.outage.value_or(""))}})},
                       {"undelivered_alerts", Json::array(undelivered)},
                       {"apps", Json::array(apps)}});
}

Json unknown_json(const Error& cause) {
  return Json::object(
      {{"state", name_of(status::Health::unknown)}, {"error", cause.what()}, {"apps", Json::array({})}});
}

Json history_json(const std::vector<status::HistoryRow>& rows) {
  std::vector<Json> events;
  events.reserve(rows.size());
  for (const auto& [label, event] : rows) {
    events.push_back(Json::object({{"app", label},
                                   {"at", rfc3339(event.at)},
                                   {"event", event.what},
                                   {"reason", event.reason},
                                   {"host", event.host},
                                   {"user", or_null(event.user)},
                                   {"trace", event.trace},
                                   {"duration_ms", event.duration.count()},
                                   {"fingerprint", or_null(event.fingerprint)},
                                   {"errcode", or_null(event.errcode)},
                                   {"message", or_null(event.message)}}));
  }
  return Json::object({{"history", Json::array(events)}});
}

}  // namespace wxtoken::cli
