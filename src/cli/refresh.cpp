#include "cli/refresh.hpp"

#include <fmt/core.h>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "host/catalog.hpp"
#include "host/connections.hpp"
#include "tick/force.hpp"
#include "tick/plan.hpp"
#include "tick/tick.hpp"

namespace wxtoken::cli {
namespace {

// Reports each failure, and keeps the gravest status: a bad config over a refusal over a pause over an outage.
class Failures {
 public:
  void add(const Error& error) {
    complain(error.what());
    worst_ = std::max(worst_, error.code());
  }
  [[nodiscard]] int status() const { return static_cast<int>(worst_); }

 private:
  Exit worst_ = Exit::ok;
};

void run_tick(host::Connections& connections, bool eager, Failures& failures) {
  Progress progress(/*wanted=*/!connections.log().verbose());
  tick::run(connections, host::catalog_of(connections.config()), eager,
            {.failed =
                 [&](const Error& error) {
                   const auto line = progress.step_aside();
                   failures.add(error);
                 },
             .progressed = [&](std::size_t done, std::size_t total) { progress.count(done, total); }});
}

void run_force(host::Connections& connections, Failures& failures) {
  for (const config::App& app : connections.config().apps) {
    const token::CredentialPtr token = host::token_of(connections.config(), app);
    try {
      const std::string fate = token->naming_errors([&] { return tick::force(connections, *token); });
      const std::string news = fmt::format("{}: replaced; {}", app.name, fate);
      if (const auto error = error_from([&] { print(news + "\n"); })) {
        throw Error(error->code(), fmt::format("{} ({})", news, error->what()));
      }
    } catch (const Error& error) {
      failures.add(error);
    }
  }
}

}  // namespace

void declare(Declare add, RefreshOptions& options) {
  add.words("APP", "", options.apps, "The apps to renew; default: all");
  auto now = add.flag("--now", options.now, "Ignore any backoff, and re-ask where that is harmless");
  add.flag("--force", options.force, "Replace the token although it works, as after a leak").excludes(now);
  add.flag("--dry-run", options.dry_run, "Say what would be fetched and published, and why");
}

int run(const RefreshOptions& options, const Common& common) {
  config::Config config = config::load(common.config_path);
  Failures failures;
  if (options.force && options.apps.empty()) {
    config::select_only_app(config);  // not even default_app stands in for the name, since this cannot be undone
  } else {
    config::select_apps(config, options.apps, [&](const Error& error) { failures.add(error); });
  }
  host::Connections connections(config, common.log);
  if (options.dry_run) {
    const auto purpose = options.force ? rules::Purpose::force : rules::Purpose::tick;
    print(tick::dry_run(connections, host::catalog_of(config), {.purpose = purpose, .eager = options.now}));
  } else if (options.force) {
    run_force(connections, failures);
  } else {
    run_tick(connections, options.now, failures);
  }
  return failures.status();
}

}  // namespace wxtoken::cli
