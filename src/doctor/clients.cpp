#include "doctor/clients.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

// A faulty app has its own check.
std::optional<std::string> flaw_of(const config::AppPath& listed, const config::Config& config) {
  if (std::ranges::count(config.bad_apps, listed.app, &config::BadApp::name) > 0) return std::nullopt;
  const auto app = std::ranges::find(config.apps, listed.app, &config::App::name);
  if (app == config.apps.end()) {
    return fmt::format("`apps` lists {}, which is no app's name: correct it, or remove it", quote_argument(listed.app));
  }
  if (listed.merchant.empty() || app->account.merchants) return std::nullopt;
  return fmt::format("`{0}` is no platform, so it has no merchants: list it as \"{0}\"", app->name);
}

}  // namespace

Checks check_clients(const config::Config& config) {
  Checks checks;
  std::map<std::string, std::string> owners;  // by the digest of their key
  for (const config::Client& client : config.clients) {
    const auto fail = [&](const std::string& text) { checks.push_back({failed, "client " + client.name, text}); };
    const auto error = error_from([&] {
      const auto [owner, is_first] = owners.emplace(config::key_digest(client.load_key()), client.name);
      if (!is_first) fail(fmt::format("it has the key of `{}`, so both are refused: give each its own", owner->second));
    });
    if (error) fail(error->what());
    if (!client.problem.empty()) continue;
    for (const config::AppPath& listed : client.apps) {
      if (const auto flaw = flaw_of(listed, config)) fail(*flaw);
    }
  }
  if (checks.empty() && !config.clients.empty()) {
    const std::size_t count = config.clients.size();
    checks.push_back({ok, "clients", fmt::format("{} in all, each with a key of its own and apps that exist", count)});
  }
  return checks;
}

}  // namespace wxtoken::doctor
