#include "config/select.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "base/file.hpp"
#include "base/text.hpp"
#include "config/app_table.hpp"

namespace wxtoken::config {
namespace {

constexpr std::string_view extension = ".toml";

std::string apps_directory(const Config& config) {
  return config.file.substr(0, config.file.rfind('/') + 1) + "apps.d";
}

std::string file_of(const Config& config, const std::string& name) {
  return fmt::format("{}/{}{}", apps_directory(config), name, extension);
}

bool has_file(const Config& config, const std::string& name) {
  return !config.file.empty() && is_app_name(name) &&
         (::access(file_of(config, name).c_str(), F_OK) == 0 || errno == EACCES);
}

std::vector<std::string> names_in_directory(const Config& config) {
  if (config.file.empty()) return {};
  const auto files = list_directory(apps_directory(config));
  if (!files && errno == ENOENT) return {};
  if (!files) throw Error(Exit::config, fmt::format("cannot read {}: {}", apps_directory(config), errno_text()));
  std::vector<std::string> names;
  for (const std::string& file : *files) {
    std::string name = file.substr(0, file.size() - std::min(extension.size(), file.size()));
    if (file.ends_with(extension) && is_app_name(name)) names.push_back(std::move(name));
  }
  return names;
}

std::vector<std::string> all_names(const Config& config) {
  std::vector<std::string> names = names_in_directory(config);
  for (const App& app : config.apps) names.push_back(app.name);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t most = 20;
  if (names.size() <= most) return join(names, ", ");
  const std::size_t more = names.size() - most;
  names.resize(most);
  return fmt::format("{} and {} more", join(names, ", "), more);
}

Error no_apps(const Config& config) {
  if (!config.file.empty()) return {Exit::config, config.file + " defines no app: add an [apps.NAME] table"};
  return {Exit::config,
          "no app is configured: write /etc/wxtoken/wxtoken.toml, or set WXTOKEN_APPID and WXTOKEN_SECRET"};
}

// The key would flip between the two at every tick, so neither gets it.
void mark_shared_keys(Config& config) {
  std::map<std::string, std::pair<const App*, publish::Target*>> claims;
  for (App& app : config.apps) {
    if (!app.account.secret.named()) continue;  // this host does not publish it
    for (publish::Target& target : app.publish) {
      const auto [other_app, other] = claims.try_emplace(identity_of(target, app.account), &app, &target).first->second;
      if (other_app == &app && other->ticket == target.ticket && other->format == target.format) continue;
      target.rival = other_app->name;
      other->rival = app.name;
    }
  }
}

App read_from_directory(const Config& config, const std::string& name) {
  const std::string file = file_of(config, name);
  const Node root = parse_toml(read_file(file, max_config_bytes, Exit::config), file);
  return read_app(name, Table(root, file), config);
}

void add_from_directory(Config& config, const std::vector<std::string>& names, const OnBadFile& on_bad_file) {
  for (const std::string& name : names) {
    const auto error = error_from([&] { config.apps.push_back(read_from_directory(config, name)); });
    if (error && !on_bad_file) throw Error(*error);
    if (error) on_bad_file(*error);
  }
  std::map<std::string, const App*> by_name;
  std::map<std::string, const App*> by_identity;
  for (const App& app : config.apps) {
    if (const auto [first, fresh] = by_name.emplace(app.name, &app); !fresh) {
      throw Error(Exit::config, fmt::format("{}: the app `{}` is also defined in {}: keep one", app.file, app.name,
                                            first->second->file));
    }
    if (const auto [first, fresh] = by_identity.emplace(app.account.identity() + app.account.request_digest(), &app);
        !fresh) {
      throw Error(Exit::config,
                  fmt::format("{}: the apps `{}` and `{}` have the same identity, and so one token: keep one", app.file,
                              first->second->name, app.name));
    }
  }
  mark_shared_keys(config);
}

}  // namespace

void select_apps(Config& config, const std::vector<std::string>& names, const OnBadFile& on_bad_file) {
  // A forgotten config must not pass for an empty one.
  if (config.file.empty() && config.apps.empty() && !config.redis) throw no_apps(config);
  if (names.empty()) return add_from_directory(config, names_in_directory(config), on_bad_file);

  const std::set<std::string> wanted(names.begin(), names.end());
  std::set<std::string_view> in_file;
  for (const App& app : config.apps) in_file.insert(app.name);
  std::vector<std::string> in_directory;
  for (const std::string& name : wanted) {
    if (has_file(config, name)) {
      in_directory.push_back(name);
    } else if (!in_file.contains(name)) {
      const std::vector<std::string> known = all_names(config);
      if (known.empty() && config.file.empty()) throw no_apps(config);
      throw Error(Exit::usage, fmt::format("unknown app {}; the apps are: {}{}", quote_argument(name),
                                           known.empty() ? "none" : listed(known), suggestion(name, known)));
    }
  }
  add_from_directory(config, in_directory, on_bad_file);
  std::erase_if(config.apps, [&](const App& app) { return !wanted.contains(app.name); });
}

void select_only_app(Config& config) {
  const std::vector<std::string> known = all_names(config);
  if (known.empty()) throw no_apps(config);
  if (known.size() > 1) throw Error(Exit::usage, "name an app; the apps are: " + listed(known));
  select_apps(config, known);
}

const App& select_app(Config& config, const std::optional<std::string>& name) {
  if (name) {
    select_apps(config, {*name});
  } else if (!config.default_app.empty()) {
    const std::string& chosen = config.default_app;
    if (!has_file(config, chosen) && std::ranges::count(config.apps, chosen, &App::name) == 0) {
      throw Error(Exit::config, fmt::format("{}: `default_app` names no app; the apps are: {}", config.file,
                                            listed(all_names(config))));
    }
    select_apps(config, {chosen});
  } else {
    select_only_app(config);
  }
  return config.apps.front();
}

}  // namespace wxtoken::config
