#include "cli/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/output.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "doctor/alerts.hpp"
#include "doctor/clients.hpp"
#include "doctor/doctor.hpp"

namespace wxtoken::cli {
namespace {

using enum doctor::Check::Result;

// Prints each group as it is finished, since a check may take a timeout. Returns whether none failed.
bool show(const doctor::Checks& checks) {
  const std::array<Cell, 3> leads{Cell{"ok       ", Colour::green}, Cell{"warning  ", Colour::yellow},
                                  Cell{"FAILED   ", Colour::red}};
  for (const auto& [result, topic, text] : checks) {
    print(paragraph(leads.at(static_cast<std::size_t>(result)), fmt::format("{}: {}", topic, text), wants_colour()));
  }
  return std::ranges::count(checks, failed, &doctor::Check::result) == 0;
}

doctor::Checks check_config(const config::Config& config, const std::optional<Error>& bad_default) {
  doctor::Checks checks;
  for (const config::BadApp& app : config.bad_apps) checks.push_back({failed, "config", app.problem});
  if (bad_default && std::ranges::count(checks, std::string(bad_default->what()), &doctor::Check::text) == 0) {
    checks.push_back({failed, "config", bad_default->what()});
  }
  if (!checks.empty()) return checks;
  return {{ok, "config",
           fmt::format("{}, with {} app{}", config.file.empty() ? "the environment" : config.file, config.apps.size(),
                       config.apps.size() == 1 ? "" : "s")}};
}

}  // namespace

void declare(Declare add, DoctorOptions& options) {
  add.words("APP", "", options.apps, "The apps to check; default: all");
  add.flag("--notify", options.notify, "Send a test message to each receiver of alerts");
}

int run(const DoctorOptions& options, const Common& common) {
  config::Config config;
  std::optional<Error> bad_default;
  const auto error = error_from([&] {
    config = config::load(common.config_path);
    if (config::Config trial = config; !trial.default_app.empty()) {
      bad_default = error_from([&] { config::select_app(trial, std::nullopt); });
    }
    config::select_apps(config, options.apps, [](const Error&) {});
  });
  if (error && error->code() == Exit::usage) throw Error(*error);
  if (error) {
    show({{failed, "config", error->what()}});
    return static_cast<int>(Exit::failed);
  }
  bool config_passes = show(check_config(config, options.apps.empty() ? bad_default : std::nullopt));
  if (options.apps.empty()) config_passes &= show(doctor::check_clients(config));

  host::Connections connections(config, common.log);
  const bool host_passes = show(doctor::check_host(connections));
  const bool store_passes = show(doctor::check_store(connections));
  const bool apps_pass = show(doctor::check_apps(connections, store_passes));
  const bool alerts_pass = show(doctor::check_alerts(connections, store_passes, options.notify));
  const bool all_pass = config_passes && host_passes && store_passes && apps_pass && alerts_pass;
  return static_cast<int>(all_pass ? Exit::ok : Exit::failed);
}

}  // namespace wxtoken::cli
