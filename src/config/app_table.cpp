#include "config/app_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/provider_table.hpp"
#include "issuer/builtin.hpp"
#include "sink/presets.hpp"

namespace wxtoken::config {
namespace {

void keep_fresh(App& app, const std::string& ticket, const Table& table, std::string_view key) {
  if (const auto flaw = ticket_flaw(app.account, ticket)) table.fail(key, *flaw);
  if (std::ranges::count(app.tickets, ticket) == 0) app.tickets.push_back(ticket);
}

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

App read_app(const std::string& name, const Table& table, const Config& config) {
  const std::string provider = table.choice("provider", issuer::provider_names()).value_or("wechat");
  Keys keys = provider_keys(provider);
  keys.insert(keys.end(), {"provider", "appid", "endpoints", "allow_http", "overlap", "renew_every", "probe_every",
                           "trust_copy", "publish"});
  table.allow(keys, {"secret"});

  App app{.name = name,
          .file = table.file(),
          .account = read_account(table, provider, table.flag("allow_http").value_or(config.allow_http)),
          .renew_every = table.duration("renew_every"),
          .probe_every = table.duration("probe_every"),
          .trust_copy = table.flag("trust_copy").value_or(false)};
  for (const std::string& ticket : table.labels("tickets")) keep_fresh(app, ticket, table, "tickets");
  const std::vector<Table> entries = table.tables("publish");
  constexpr std::size_t max_entries = 100;
  if (entries.size() > max_entries) table.fail("publish", fmt::format("has more than {} entries", max_entries));
  for (const Table& entry : entries) read_publish_entry(entry, app, config);
  if (!app.publish.empty() && !config.redis) table.fail("publish", "needs [redis]");
  return app;
}

}  // namespace

bool is_app_name(std::string_view name) {
  constexpr std::size_t max_bytes = 200;
  return !name.empty() && name.size() <= max_bytes && !name.starts_with('.') && !contains(name, "/") &&
         printable(name) == name;
}

std::optional<std::string> ticket_flaw(const issuer::Account& account, const std::string& type) {
  if (!type.empty() && account.provider->grant(type) != nullptr) return std::nullopt;
  std::vector<std::string> types(account.provider->tickets.size());
  std::ranges::transform(account.provider->tickets, types.begin(), &issuer::Ticket::type);
  if (types.empty()) return fmt::format("cannot be used: the provider {} has no tickets", account.provider_name);
  return fmt::format("must name a ticket of the provider {}: {}{}", account.provider_name, join(types, ", "),
                     suggestion(type, types));
}

void add_app(Config& config, const std::string& name, const Table& table) {
  const auto error = error_from([&] { config.apps.push_back(read_app(name, table, config)); });
  if (!error) return;
  BadApp bad{.name = name, .file = table.file(), .problem = error->what()};
  best_effort([&] { bad.appid = table.required_pasted("appid"); });
  config.bad_apps.push_back(std::move(bad));
}

}  // namespace wxtoken::config
