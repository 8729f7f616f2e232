#include "cgi/apps.hpp"

#include "config/apps_directory.hpp"
#include "config/select.hpp"
#include "platform/catalog.hpp"

namespace wxtoken::cgi {
namespace {

using config::AppPath;

// A faulty app counts too, or its appid would name another agent of the same corp.
std::vector<AppPath> own_tokens(const config::Config& config, const config::Client& client, const std::string& appid) {
  std::vector<AppPath> found;
  const auto note = [&](const std::string& name, const std::string& its_appid) {
    if (its_appid == appid && client.may_use({name})) found.push_back({name});
  };
  for (const config::App& app : config.apps) note(app.name, app.account.appid);
  for (const config::BadApp& app : config.bad_apps) note(app.name, app.appid);
  return found;
}

}  // namespace

bool is_defined(const config::Config& config, const AppPath& path) {
  if (!path.merchant.empty() && !config::is_merchant_id(path.merchant)) return false;
  return std::ranges::count(config.apps, path.app, &config::App::name) > 0 ||
         std::ranges::count(config.bad_apps, path.app, &config::BadApp::name) > 0 || has_app_file(config, path.app);
}

void select_apps_of(config::Config& config, const config::Client& client) {
  std::vector<std::string> names;
  for (const AppPath& listed : client.apps) {
    if (is_defined(config, {listed.app})) names.push_back(listed.app);
  }
  if (!names.empty()) return config::select_apps(config, names, [](const Error&) {});
  // To `select_apps`, no names would mean all apps.
  config.apps.clear();
  config.bad_apps.clear();
}

std::vector<AppPath> find_by_appid(config::Config config, const config::Client& client, const std::string& appid,
                                   const Log& log) {
  if (appid.empty()) return {};
  select_apps_of(config, client);
  std::vector<AppPath> found = own_tokens(config, client, appid);
  std::vector<const config::App*> platforms;
  for (const config::App& app : config.apps) {
    if (app.account.merchants && config::is_merchant_id(appid) && client.may_use({app.name, appid})) {
      platforms.push_back(&app);
    }
  }
  // Only the store knows the merchants. With one candidate it need not be asked, since getting the token tells.
  if (found.empty() && platforms.size() == 1) return {{platforms.front()->name, appid}};
  host::Connections connections(config, log);
  for (const config::App* app : platforms) {
    if (platform::has_merchant(connections, *app, appid)) found.push_back({app->name, appid});
  }
  return found;
}

}  // namespace wxtoken::cgi
