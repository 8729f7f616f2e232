#include <fmt/core.h>

#include "doctor/doctor.hpp"
#include "platform/health.hpp"
#include "platform/receiver.hpp"
#include "platform/registry.hpp"
#include "platform/xml.hpp"

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

void check_platform(Checks& checks, host::Connections& connections, const config::App& app) {
  const auto add = [&](Check::Result result, std::string text) {
    checks.push_back({result, "app " + app.name, std::move(text)});
  };
  const issuer::PushSecrets& push = *app.account.push;
  if (push.token.named() || push.aes_key.named()) {
    std::optional<Error> old_key_error;
    const auto error = error_from([&] {
      platform::load_push_keys(app.account, old_key_error);
      platform::xml_fields("");  // which loads its library
    });
    add(error ? failed : ok, error ? error->what() : "this host has the keys to read pushes");
    if (old_key_error) add(failed, old_key_error->what());
  }
  const std::optional<platform::Warning> problem = platform::warning_of(connections, app);
  add(problem ? warning : ok, problem ? problem->problem : "pushes are arriving");

  const auto error = error_from([&] {
    const platform::Roster roster =
        platform::with_registry(connections, connections.config(), app, std::mem_fn(&platform::Registry::roster));
    add(ok, fmt::format("merchants: {}; `wxtoken doctor {}/APPID` checks one",
                        std::ranges::count_if(roster.merchants, &platform::Merchant::is_active), app.name));
  });
  if (error) add(failed, error->what());
}

}  // namespace

Checks check_platforms(host::Connections& connections) {
  Checks checks;
  for (const config::App& app : connections.config().apps) {
    if (app.account.merchants && app.merchants.empty()) check_platform(checks, connections, app);
  }
  return checks;
}

}  // namespace wxtoken::doctor
