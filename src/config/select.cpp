#include "config/select.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <mutex>
#include <set>

#include "base/text.hpp"
#include "config/apps_directory.hpp"
#include "config/conflicts.hpp"

namespace wxtoken::config {
namespace {

using Names = std::set<std::string>;
// The merchants that are named of each app. An empty name stands for the app as a whole.
using Selection = std::map<std::string, Names>;

Names loaded_names(const Config& config) {
  Names names;
  for (const App& app : config.apps) names.insert(app.name);
  for (const BadApp& app : config.bad_apps) names.insert(app.name);
  return names;
}

std::vector<std::string> all_names(const Config& config) {
  Names names = loaded_names(config);
  for (std::string& name : names_of_app_files(config)) names.insert(std::move(name));
  return {names.begin(), names.end()};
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

Config with_all_apps(Config config) {
  add_all_app_files(config);
  set_copies_aside(config);
  return config;
}

// A faulty app counts too, or its appid would name another agent of the same corp.
std::string name_for_appid(const Config& everything, const std::string& appid) {
  std::vector<std::string> names;
  const auto note = [&](const std::string& name, const std::string& its_appid) {
    if (!appid.empty() && its_appid == appid) names.push_back(name);
  };
  for (const App& app : everything.apps) note(app.name, app.account.appid);
  for (const BadApp& app : everything.bad_apps) note(app.name, app.appid);
  if (names.size() == 1) return names.front();
  if (!names.empty()) throw Error(Exit::usage, "several apps have this appid, so name one of them: " + listed(names));

  const std::vector<std::string> known = all_names(everything);
  if (known.empty() && everything.file.empty()) throw no_apps(everything);
  throw Error(Exit::usage, fmt::format("unknown app {}; the apps are: {}{}", quote_argument(appid),
                                       known.empty() ? "none" : listed(known), suggestion(appid, known)));
}

bool has_appid(const Config& config, const std::string& appid) {
  return std::ranges::any_of(config.apps, [&](const App& app) { return app.account.appid == appid; });
}

// A word that does not end in a merchant is left whole.
std::pair<std::string, std::string> split_merchant(const std::string& word) {
  const std::size_t slash = word.find('/');
  if (slash == std::string::npos || !is_merchant_id(word.substr(slash + 1))) return {word, ""};
  return {word.substr(0, slash), word.substr(slash + 1)};
}

// Only a word that is no app's name makes us read all of apps.d.
Selection resolve(const Config& config, const std::vector<std::string>& words) {
  const Names in_main_file = loaded_names(config);
  const auto is_name = [&](const std::string& word) {
    return in_main_file.contains(word) || has_app_file(config, word);
  };
  auto everything = [&, all = std::optional<Config>{}]() mutable -> const Config& {
    return all ? *all : all.emplace(with_all_apps(config));
  };
  Selection selection;
  for (const std::string& path : words) {
    auto [word, merchant] = split_merchant(path);
    // An appid may hold a slash.
    if (!merchant.empty() && !is_name(word) && !has_appid(everything(), word)) {
      word = path;
      merchant.clear();
    }
    selection[is_name(word) ? word : name_for_appid(everything(), word)].insert(merchant);
  }
  return selection;
}

// The claims of all the apps, which are read only when a key is about to be used: a warm `get` never pays for that.
class LazyClaims {
 public:
  // `config` has the apps of the main file, and none from apps.d.
  explicit LazyClaims(Config config) : config_(std::move(config)) {}

  const KeyClaims& get() {
    const std::scoped_lock lock(mutex_);
    if (!claims_) claims_.emplace(with_all_apps(config_).apps);
    return *claims_;
  }

 private:
  Config config_;
  std::mutex mutex_;
  std::optional<KeyClaims> claims_;
};

void select_all(Config& config) {
  config = with_all_apps(std::move(config));
  let_outputs_find_rivals(config.apps,
                          [claims = std::make_shared<KeyClaims>(config.apps)]() -> auto& { return *claims; });
}

void select_merchants(App& app, const Names& merchants) {
  if (!app.account.merchants && !merchants.rbegin()->empty()) {
    throw Error(Exit::usage, fmt::format("unknown app {}: `{}` is no platform, so it has no merchants",
                                         quote_argument(app.name + "/" + *merchants.rbegin()), app.name));
  }
  if (!merchants.contains("")) app.merchants.assign(merchants.begin(), merchants.end());
}

void select_named(Config& config, const Selection& names) {
  for (const auto& [name, merchants] : names) {
    if (has_app_file(config, name)) add_app_file(config, name);
  }
  set_copies_aside(config);

  std::vector<App> loaded = std::exchange(config.apps, {});
  const auto is_named = [&](const auto& app) { return names.contains(app.name); };
  Config main_file = config;
  std::ranges::copy_if(loaded, std::back_inserter(config.apps), is_named);
  for (App& app : config.apps) select_merchants(app, names.at(app.name));
  std::erase_if(loaded, [&](const App& app) { return app.file != config.file; });
  main_file.apps = std::move(loaded);
  let_outputs_find_rivals(
      config.apps, [claims = std::make_shared<LazyClaims>(std::move(main_file))]() -> auto& { return claims->get(); });
  std::erase_if(config.bad_apps, std::not_fn(is_named));
}

}  // namespace

bool is_merchant_id(std::string_view word) {
  constexpr std::size_t max_bytes = 64;
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !word.empty() && word.size() <= max_bytes && std::ranges::all_of(word, is_plain);
}

void select_apps(Config& config, const std::vector<std::string>& names, const OnBadApp& on_bad_app) {
  // A forgotten config must not pass for an empty one.
  if (config.file.empty() && config.apps.empty() && !config.redis) throw no_apps(config);
  if (names.empty()) {
    select_all(config);
  } else {
    select_named(config, resolve(config, names));
  }
  for (const BadApp& bad : config.bad_apps) {
    if (on_bad_app) {
      on_bad_app(bad.error());
    } else if (std::ranges::count(config.apps, bad.name, &App::name) == 0) {  // else a spare file of a sound app
      throw bad.error();
    }
  }
}

void select_only_app(Config& config) {
  const std::vector<std::string> known = all_names(config);
  if (known.empty()) throw no_apps(config);
  if (known.size() == 1) return select_apps(config, known);

  // A copied file must not make the only app one of two.
  const Config everything = with_all_apps(config);
  if (everything.apps.size() != 1 || !std::ranges::all_of(everything.bad_apps, &BadApp::is_copy)) {
    throw Error(Exit::usage, "name an app; the apps are: " + listed(known));
  }
  select_apps(config, {everything.apps.front().name});
}

const App& select_app(Config& config, const std::optional<std::string>& name) {
  if (name) {
    select_apps(config, {*name});
  } else if (config.default_app.empty()) {
    select_only_app(config);
  } else if (const auto error = error_from([&] { select_apps(config, {config.default_app}); })) {
    if (error->code() != Exit::usage) throw Error(*error);
    throw Error(Exit::config, fmt::format("{}: `default_app` names no app; the apps are: {}", config.file,
                                          listed(all_names(config))));
  }
  return config.apps.front();
}

}  // namespace wxtoken::config
