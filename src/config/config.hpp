#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "config/client_table.hpp"
#include "config/notify_table.hpp"
#include "issuer/account.hpp"
#include "redis/options.hpp"
#include "sink/entry.hpp"
#include "sink/target.hpp"
#include "token/connections.hpp"

namespace wxtoken::config {

struct App {
  std::string name;
  std::string file;  // that defines it; empty for the environment
  issuer::Account account;
  std::optional<Millis> renew_every;
  std::optional<Millis> probe_every;
  bool trust_copy = false;
  std::vector<std::string> tickets;   // kept fresh by `refresh`
  std::vector<sink::Target> publish;  // to Redis keys
  std::vector<sink::FileEntry> files;
  std::vector<sink::CommandEntry> commands;
  std::vector<std::string> merchants;  // of a platform, that the command names; empty for the platform and all of them
};

// An app that is left out, so that its fault stops no other.
struct BadApp {
  std::string name;
  std::string file;
  std::string appid;     // if that much could be read, and it is no copy
  std::string problem;   // what is wrong where, and what to do
  bool is_copy = false;  // of another app, which is in use

  [[nodiscard]] Error error() const { return {Exit::config, problem}; }
};

struct Config {
  std::string file;  // empty if the environment is all there is
  std::string state_dir;
  std::string host;
  std::string default_app;

  std::optional<redis::Options> redis;
  SecretSource redis_password_place;  // its own key, or else the URL
  std::string prefix = "wxtoken";
  // By name. A URL that cannot be had is an error only for those who publish there.
  std::map<std::string, std::variant<redis::Options, Error>> publish_redis;
  token::Strategy strategy = token::Strategy::fetch;
  store::BreakerOptions breaker;
  net::HttpOptions http;
  bool allow_http = false;
  std::vector<Receiver> receivers;

  std::vector<App> apps;
  std::vector<BadApp> bad_apps;
  std::vector<Client> clients;

  // Whether this host renews anything.
  [[nodiscard]] bool names_a_secret() const {
    return std::ranges::any_of(apps, [](const App& app) { return app.account.secret.named(); });
  }
  [[nodiscard]] bool has_local_outputs() const {
    return std::ranges::any_of(apps, [](const App& app) { return !app.files.empty() || !app.commands.empty(); });
  }
};

}  // namespace wxtoken::config
