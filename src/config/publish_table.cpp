#include "config/publish_table.hpp"

#include <fmt/core.h>

#include "config/app_table.hpp"
#include "sink/presets.hpp"

namespace wxtoken::config {
namespace {

void read_publish_entry(const Table& table, App& app, const Config& config) {
  table.allow({"sdk", "key", "format", "prefix", "db", "ticket"}, {"key_secret"});
  table.at_most_one_of({"sdk", "key"});
  table.at_most_one_of({"sdk", "format"});
  sink::Target entry{.prefix = table.text("prefix").value_or(""),
                     .ticket = table.pasted("ticket").value_or(""),
                     .db = table.integer("db", 0, redis::max_db),
                     .key_secret = table.secret("key_secret")};
  if (config.redis && entry.db == config.redis->db) entry.db.reset();
  if (!entry.ticket.empty()) keep_fresh(app, entry.ticket, table, "ticket");
  if (config.redis && config.redis->shape == redis::Options::Shape::cluster && entry.db.value_or(0) != 0) {
    table.fail("db", "must be 0 in a Cluster");
  }

  if (const auto sdk = table.choice("sdk", sink::preset_names())) {
    const auto targets = sink::apply_preset(*sdk, app.account.provider_name, entry);
    if (targets.empty()) table.fail("sdk", "has no key for this provider and ticket: give `key` and `format` instead");
    app.publish.insert(app.publish.end(), targets.begin(), targets.end());
    return;
  }
  entry.pattern = table.text("key").value_or("");
  if (entry.pattern.empty()) table.fail("sdk", "or `key` is missing");
  entry.format = sink::find_format(table.choice("format", sink::format_names()).value_or("raw"));
  if (store::is_ours(config.prefix, entry.prefix + entry.pattern))
    table.fail("key", "is among wxtoken's own keys: choose another");
  app.publish.push_back(std::move(entry));
}

}  // namespace

void read_publish(const Table& table, App& app, const Config& config) {
  const std::vector<Table> entries = table.tables("publish");
  constexpr std::size_t max_entries = 100;
  if (entries.size() > max_entries) table.fail("publish", fmt::format("has more than {} entries", max_entries));
  for (const Table& entry : entries) read_publish_entry(entry, app, config);
  if (!app.publish.empty() && !config.redis) table.fail("publish", "needs [redis]");
}

}  // namespace wxtoken::config
