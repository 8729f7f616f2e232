#include "status/metrics.hpp"

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"

namespace wxtoken::status {
namespace {

struct Gauge {
  std::string_view name;
  std::string_view help;
  std::int64_t (*value)(const StatusRow&);
};

constexpr auto gauges = std::to_array<Gauge>({
    {"token_state", "0 ok, 1 warning, 2 critical.",
     [](const StatusRow& row) { return static_cast<std::int64_t>(row.diagnosis.health); }},
    {"token_expires_in_seconds", "Time left, or 0 without a live token.",
     [](const StatusRow& row) { return whole_seconds(row.time_left()); }},
    {"token_renewed_timestamp_seconds", "When the stored token was fetched, or 0.",
     [](const StatusRow& row) { return whole_seconds(row.seen.record.issued_at.time_since_epoch()); }},
    {"token_confirmed_timestamp_seconds", "When the stored token was last known to work, or 0.",
     [](const StatusRow& row) { return whole_seconds(row.confirmed_at().time_since_epoch()); }},
    {"token_fetches_today", "Requests that the issuer served, or may have, since midnight in China.",
     [](const StatusRow& row) { return row.fetches_today(); }},
    {"token_failing_hosts", "Hosts whose last fetch failed recently.",
     [](const StatusRow& row) { return std::int64_t{std::ssize(row.failures())}; }},
});

}  // namespace

std::string metric_header(std::string_view name, std::string_view help) {
  return fmt::format("# HELP wxtoken_{0} {1}\n# TYPE wxtoken_{0} gauge\n", name, help);
}

std::string single_metric(std::string_view name, std::string_view help, std::int64_t value) {
  return metric_header(name, help) + fmt::format("wxtoken_{} {}\n", name, value);
}

std::string label_value(std::string_view text) {
  return replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\"");
}

std::string status_metrics(const Status& status, StoreTime now) {
  std::string text =
      single_metric("state", "0 ok, 1 warning, 2 critical, 3 unknown.", static_cast<std::int64_t>(status.health));
  text += single_metric("status_timestamp_seconds", "When these metrics were taken.",
                        whole_seconds(now.time_since_epoch()));
  if (status.health == Health::unknown) return text;
  text += single_metric("store_up", "Whether the store answered.", status.store.outage ? 0 : 1);
  if (status.alerts) {
    text += single_metric("alert_receivers_failing", "Receivers that are not getting their alerts.",
                          std::ssize(*status.alerts));
  }
  if (status.rows.empty()) return text;
  for (const Gauge& gauge : gauges) {
    text += metric_header(gauge.name, gauge.help);
    for (const StatusRow& row : status.rows) {
      text += fmt::format("wxtoken_{}{{app=\"{}\",kind=\"{}\"}} {}\n", gauge.name, label_value(row.credential->app),
                          row.credential->kind, gauge.value(row));
    }
  }
  return text;
}

}  // namespace wxtoken::status
