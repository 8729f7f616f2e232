#include "config/app_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/provider_table.hpp"
#include "config/publish_table.hpp"
#include "issuer/builtin.hpp"

namespace wxtoken::config {
namespace {

App read_app(const std::string& name, const Table& table, const Config& config) {
  const std::string provider = table.choice("provider", issuer::provider_names()).value_or("wechat");
  Keys keys = provider_keys(provider);
  keys.insert(keys.end(), {"provider", "appid", "endpoints", "allow_http", "overlap", "renew_every", "probe_every",
                           "trust_copy", "publish"});
  table.allow(keys, provider_secrets(provider));

  App app{.name = name,
          .file = table.file(),
          .account = read_account(table, provider, table.flag("allow_http").value_or(config.allow_http)),
          .renew_every = table.duration("renew_every"),
          .probe_every = table.duration("probe_every"),
          .trust_copy = table.flag("trust_copy").value_or(false)};
  for (const std::string& ticket : table.labels("tickets")) keep_fresh(app, ticket, table, "tickets");
  read_publish(table, app, config);
  return app;
}

}  // namespace

bool is_app_name(std::string_view name) {
  constexpr std::size_t max_bytes = 200;
  return !name.empty() && name.size() <= max_bytes && !name.starts_with('.') && !contains(name, "/") &&
         printable(name) == name;
}

std::optional<std::string> ticket_flaw(const issuer::Account& account, const std::string& type) {
  if (account.merchants) return ticket_flaw(*account.merchants, type);
  if (!type.empty() && account.provider->grant(type) != nullptr) return std::nullopt;
  std::vector<std::string> types(account.provider->tickets.size());
  std::ranges::transform(account.provider->tickets, types.begin(), &issuer::Ticket::type);
  if (types.empty()) return fmt::format("cannot be used: the provider {} has no tickets", account.provider_name);
  return fmt::format("must name a ticket of the provider {}: {}{}", account.provider_name, join(types, ", "),
                     suggestion(type, types));
}

void keep_fresh(App& app, const std::string& ticket, const Table& table, std::string_view key) {
  if (const auto flaw = ticket_flaw(app.account, ticket)) table.fail(key, *flaw);
  if (std::ranges::count(app.tickets, ticket) == 0) app.tickets.push_back(ticket);
}

void add_app(Config& config, const std::string& name, const Table& table) {
  const auto error = error_from([&] { config.apps.push_back(read_app(name, table, config)); });
  if (!error) return;
  BadApp bad{.name = name, .file = table.file(), .problem = error->what()};
  best_effort([&] { bad.appid = table.required_pasted("appid"); });
  config.bad_apps.push_back(std::move(bad));
}

}  // namespace wxtoken::config
