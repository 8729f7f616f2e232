#include "config/load.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/file.hpp"
#include "base/pasted.hpp"
#include "base/text.hpp"
#include "config/app_table.hpp"
#include "config/main_file.hpp"
#include "config/provider_table.hpp"
#include "config/redis_table.hpp"
#include "issuer/builtin.hpp"
#include "redis/url.hpp"

namespace wxtoken::config {
namespace {

constexpr const char* system_file = "/etc/wxtoken/wxtoken.toml";
constexpr const char* system_state_dir = "/var/lib/wxtoken";

// An empty variable counts as unset.
std::string variable(const char* name) { return std::string(unwrapped(environment(name).value_or(""))); }

// The same for a value that is sent to a server.
std::string checked_variable(const char* name) {
  if (const auto flaw = pasted_flaw(environment(name).value_or(""))) {
    throw Error(Exit::config, fmt::format("${} {}", name, *flaw));
  }
  return variable(name);
}

std::string xdg_directory(const char* name, std::string_view below_home) {
  const std::string base = variable(name);
  return fmt::format("{}/wxtoken", base.starts_with('/') ? base : fmt::format("{}/{}", home_directory(), below_home));
}

std::string find_file() {
  if (std::string named = variable("WXTOKEN_CONFIG"); !named.empty()) return named;
  // A home that we may not enter is someone else's, left in $HOME by sudo. A closed /etc/wxtoken is reported.
  if (std::string own = xdg_directory("XDG_CONFIG_HOME", ".config") + "/wxtoken.toml";
      ::access(own.c_str(), F_OK) == 0) {
    return own;
  }
  return ::access(system_file, F_OK) == 0 || errno == EACCES ? system_file : "";
}

void read_fallback(const Table& table, Config& config) {
  using enum token::Strategy;
  table.allow({"strategy", "failures", "retry_after"});
  config.strategy = table.named<token::Strategy>("strategy", {{"fetch", fetch}, {"copy", copy}, {"fail", fail}})
                        .value_or(config.strategy);
  config.breaker.failures = table.integer("failures", 1, 1'000'000).value_or(config.breaker.failures);
  config.breaker.retry_after = table.duration("retry_after", 0ms).value_or(config.breaker.retry_after);
}

void read_http(const Table& table, Config& config) {
  table.allow({"timeout", "ca_file", "allow_http"}, {"proxy"});
  config.http = {.timeout = table.duration("timeout").value_or(config.http.timeout),
                 .proxy = table.secret("proxy"),
                 .ca_file = table.path("ca_file").value_or("")};
  config.allow_http = table.flag("allow_http").value_or(false);
}

void read_apps(const Table& apps, Config& config) {
  for (const Table& app : apps.members()) {
    const auto error = error_from([&] {
      if (!app.is_table()) apps.fail(app.name(), "must be inside a table such as [apps.NAME]");
      if (!is_app_name(app.name())) {
        apps.fail(app.name(), "cannot be an app's name, which has up to 200 bytes, no slash and no leading dot");
      }
      add_app(config, app.name(), app);
    });
    if (error)
      config.bad_apps.push_back({.name = printable(app.name()), .file = config.file, .problem = error->what()});
  }
}

// In place of whatever was read from the rest of its table.
void leave_out(Config& config, const std::string& name, const std::string& problem) {
  BadApp bad{.name = name, .file = config.file, .problem = problem};
  if (const auto app = std::ranges::find(config.apps, name, &App::name); app != config.apps.end()) {
    bad.appid = app->account.appid;
    config.apps.erase(app);
  }
  std::erase_if(config.bad_apps, [&](const BadApp& other) { return other.name == name; });
  config.bad_apps.push_back(std::move(bad));
}

App app_from_environment(const std::string& appid) {
  if (!is_visible_ascii(appid))
    throw Error(Exit::config, "$WXTOKEN_APPID holds a space, or a character that is not ASCII: copy it again");
  App app{.name = "default",
          .account = {.provider_name = "wechat", .provider = issuer::builtin_provider("wechat"), .appid = appid}};
  app.account.endpoints = app.account.provider->endpoints;
  if (environment("WXTOKEN_SECRET")) app.account.secret = {SecretSource::Kind::variable, Secret{"WXTOKEN_SECRET"}};
  if (const std::string endpoint = checked_variable("WXTOKEN_ENDPOINT"); !endpoint.empty()) {
    if (const auto flaw = endpoint_flaw(endpoint, false)) throw Error(Exit::config, "$WXTOKEN_ENDPOINT " + *flaw);
    app.account.endpoints = {without_trailing_slashes(endpoint)};
  }
  return app;
}

Config from_environment() {
  Config config;
  if (const std::string url = checked_variable("WXTOKEN_REDIS_URL"); !url.empty()) {
    const auto error = error_from([&] { config.redis = redis::parse_url(url); });
    if (error) throw Error(Exit::config, fmt::format("$WXTOKEN_REDIS_URL {}", error->what()));
  }
  if (!variable("WXTOKEN_PROXY").empty()) config.http.proxy = {SecretSource::Kind::variable, Secret{"WXTOKEN_PROXY"}};
  if (const std::string appid = checked_variable("WXTOKEN_APPID"); !appid.empty())
    config.apps = {app_from_environment(appid)};
  return config;
}

Config from_file(const std::string& file) {
  for (const char* name : {"WXTOKEN_APPID", "WXTOKEN_REDIS_URL"}) {
    if (variable(name).empty()) continue;
    throw Error(Exit::config, fmt::format("${} is set beside the config file {}, and either could be the one you mean: "
                                          "use only one",
                                          name, file));
  }
  return parse(read_file(file, max_config_bytes, Exit::config), file);
}

// By inode, since `--config` may spell the path in another way.
bool is_system_file(const std::string& file) {
  struct stat ours{};
  struct stat system{};
  return ::stat(system_file, &system) == 0 && ::stat(file.c_str(), &ours) == 0 && ours.st_dev == system.st_dev &&
         ours.st_ino == system.st_ino;
}

}  // namespace

Config parse(std::string_view text, const std::string& file) {
  const MainFile parsed = parse_main_file(text, file);
  const Table table(parsed.root, file);
  table.allow(
      {"state_dir", "host", "default_app", "redis", "publish_redis", "fallback", "http", "notify", "clients", "apps"});
  Config config{.file = file,
                .state_dir = table.path("state_dir").value_or(""),
                .host = table.text("host").value_or(""),
                .default_app = table.text("default_app").value_or("")};
  if (const auto redis = table.table("redis")) read_redis(*redis, config);
  if (const auto others = table.table("publish_redis")) read_publish_redis(*others, config);
  if (const auto fallback = table.table("fallback")) read_fallback(*fallback, config);
  if (const auto http = table.table("http")) read_http(*http, config);
  config.receivers = read_receivers(table);
  if (const auto apps = table.table("apps")) read_apps(*apps, config);
  for (const auto& [name, problem] : parsed.syntax_errors) leave_out(config, name, problem);
  config.clients = read_clients(table.table("clients"), parsed.client_syntax_errors);
  return config;
}

Config load(const std::string& path) {
  const std::string file = path.empty() ? find_file() : path;
  Config config = file.empty() ? from_environment() : from_file(file);
  if (config.host.empty()) config.host = printable(variable("WXTOKEN_HOST"));
  if (config.host.empty()) config.host = printable(host_name());
  if (config.state_dir.empty()) config.state_dir = variable("WXTOKEN_STATE_DIR");
  if (config.state_dir.empty()) {
    config.state_dir = is_system_file(file) ? system_state_dir : xdg_directory("XDG_STATE_HOME", ".local/state");
  }
  return config;
}

}  // namespace wxtoken::config
