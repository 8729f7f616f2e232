#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/merchant_summary.hpp"
#include "cli/output.hpp"
#include "cli/report.hpp"

namespace wxtoken::cli {
namespace {

using status::Health;

// With more rows than this, the worst come first and a count comes last.
constexpr std::size_t one_glance = 10;

Row heading(std::initializer_list<const char*> titles) {
  Row row;
  for (const char* title : titles) row.push_back({title});
  return row;
}

Colour colour_of(Health health) {
  if (health == Health::ok) return Colour::green;
  return health == Health::warning ? Colour::yellow : Colour::red;
}

std::string ago(StoreTime then, StoreTime now) {
  return format_duration(std::chrono::floor<std::chrono::seconds>(now - then)) + " ago";
}

std::string store_line(const status::StoreStatus& store) {
  if (store.kind == "local") return "local, in " + store.where;
  if (store.outage) return "DOWN: " + *store.outage;
  return fmt::format("Redis {}, answering in {}ms", store.where, store.latency.count());
}

Row table_row(const status::StatusRow& row) {
  const rules::Record& record = row.seen.record;
  const bool has_value = !record.value.empty();
  const auto known = [&](std::string text) { return Cell{has_value ? std::move(text) : "-"}; };
  return {{row.credential->name},
          {std::string(name_of(row.diagnosis.health)), colour_of(row.diagnosis.health)},
          known(format_duration(row.time_left())),
          known(record.value.fingerprint()),
          known(ago(record.issued_at, row.seen.now())),
          known(record.renewed_by),
          known(ago(row.confirmed_at(), row.seen.now())),
          {std::to_string(row.fetches_today())},
          {row.is_locked() ? row.renewal.record.holder.host : "-"}};
}

// The time left is that of the token that ends first.
Row table_row(const std::string& platform, const MerchantSummary& merchants) {
  const bool any = merchants.healthy > 0;
  return {{platform + "/*"},
          {std::string(name_of(merchants.health)), colour_of(merchants.health)},
          {any ? format_duration(merchants.least_time_left) : "-"},
          {.text = fmt::format("{} merchant{}", merchants.healthy, merchants.healthy == 1 ? "" : "s"), .whole = true},
          {"-"},
          {"-"},
          {"-"},
          {std::to_string(merchants.fetches_today)},
          {"-"}};
}

std::string notes_on(const status::StatusRow& row, bool store_is_down, bool colour) {
  const status::Diagnosis& diagnosis = row.diagnosis;
  const StoreTime now = row.seen.now();
  std::string text;
  // That a sound token is the local copy is said once, above the table.
  const bool said_already =
      store_is_down && diagnosis.part == rules::Part::redis && diagnosis.health == Health::warning;
  const bool has_headline = diagnosis.health != Health::ok && !said_already;
  if (has_headline) {
    text +=
        paragraph({fmt::format("{} [{}] ", row.credential->name, name_of(diagnosis.part)), colour_of(diagnosis.health)},
                  diagnosis.problem, colour);
  }
  if (row.is_paused() && diagnosis.part != rules::Part::lock) {
    text +=
        paragraph({row.credential->name + " [lock] "}, "paused by " + describe(row.renewal.record, row.renewal.now()));
  }
  for (const rules::Failure& failure : row.failures()) {
    const std::string retry =
        failure.retry_at > now ? "in " + format_duration(failure.retry_at - now) : "at the next tick";
    const bool continues = has_headline && failure.part == diagnosis.part;
    text += paragraph(
        {continues ? "  " : fmt::format("{} [{}] ", row.credential->name, name_of(failure.part))},
        fmt::format("on {}, {}: {}; next try {}", failure.caller.host, ago(failure.at, now), failure.message, retry));
  }
  for (const rules::OutputFailure& failure : row.output_failures()) {
    text += paragraph(
        {diagnosis.part == rules::Part::publish && row.failures().empty() ? "  "
                                                                          : row.credential->name + " [publish] "},
        fmt::format("on {}: {}", failure.host, failure.message));
  }
  if (const std::string& error = row.seen.record.certainty.probe_error; !error.empty()) {
    text += paragraph({row.credential->name + " [issuer] "}, "the last probe got no clear answer: " + error);
  }
  return text;
}

std::string tally(const std::vector<status::StatusRow>& rows) {
  std::vector<std::string> counts;
  for (const Health health : {Health::critical, Health::warning, Health::ok}) {
    const auto count =
        std::ranges::count(rows, health, [](const status::StatusRow& row) { return row.diagnosis.health; });
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name_of(health)));
  }
  return join(counts, ", ") + "\n";
}

}  // namespace

std::string status_text(const status::Status& status, const config::Config& config, bool colour) {
  std::string text = paragraph({"config  "}, config.file.empty() ? "the environment" : config.file);
  text += paragraph({"store   ", status.store.outage ? Colour::red : Colour::plain}, store_line(status.store), colour);
  if (status.store.outage && config.strategy != token::Strategy::fail) {
    text += paragraph({"        "}, "running on this host's local copies until Redis is back");
  }
  for (const status::Undelivered& alert : status.alerts.value_or(std::vector<status::Undelivered>{})) {
    text +=
        paragraph({"alerts  ", Colour::yellow},
                  fmt::format("not delivered to {} from {}: {}", alert.receiver, alert.host, alert.message), colour);
  }
  if (status.rows.empty()) return text;

  auto [order, merchants] = sum_up_merchants(status);
  if (order.size() > one_glance) {
    std::ranges::stable_sort(order, std::greater{}, [](const status::StatusRow* row) { return row->diagnosis.health; });
  }
  std::vector<Row> rows{
      heading({"APP", "STATE", "LEFT", "FINGERPRINT", "RENEWED", "BY", "CONFIRMED", "TODAY", "LOCK"})};
  std::string notes;
  for (const status::StatusRow* row : order) {
    rows.push_back(table_row(*row));
    const std::string& name = row->credential->name;
    if (merchants.contains(name)) rows.push_back(table_row(name, merchants.at(name)));
    notes += notes_on(*row, status.store.outage.has_value(), colour);
  }
  text += "\n" + join(table_lines(std::move(rows), colour), "");
  if (!notes.empty()) text += "\n" + notes;
  if (order.size() > one_glance) text += "\n" + tally(status.rows);
  return text;
}

std::string history_text(const std::vector<status::HistoryRow>& rows, bool colour) {
  if (rows.empty()) return "no renewal or failure is recorded\n";
  std::vector<Row> cells{heading({"TIME", "APP", "EVENT", "REASON", "HOST", "TOOK", "TRACE"})};
  // A trace id is there to be searched for, so it is never cut, and a long one goes below its row.
  constexpr std::size_t short_trace = 16;
  for (const auto& [label, event] : rows) {
    cells.push_back({{.text = local_time(event.at), .whole = true},
                     {label},
                     {event.what, event.what == "renewed" ? Colour::green : Colour::red},
                     {event.reason},
                     {event.host},
                     {format_duration(event.duration)},
                     {.text = event.trace.size() <= short_trace ? event.trace : "", .whole = true}});
  }
  const std::vector<std::string> lines = table_lines(std::move(cells), colour);
  std::string text = lines.front();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const rules::Event& event = rows[i].event;
    text += lines[i + 1];
    if (event.trace.size() > short_trace) text += paragraph({"  trace "}, event.trace);
    if (!event.user.empty()) text += paragraph({"  "}, "forced by " + event.user);
    if (!event.message.empty()) text += paragraph({"  "}, event.message);
  }
  return text;
}

}  // namespace wxtoken::cli
