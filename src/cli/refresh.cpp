#include "cli/refresh.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "host/connections.hpp"
#include "host/tick_notes.hpp"
#include "notify/notify.hpp"
#include "platform/catalog.hpp"
#include "platform/refresh.hpp"
#include "tick/force.hpp"
#include "tick/plan.hpp"

namespace wxtoken::cli {
namespace {

// Reports each failure, and keeps the gravest status: a bad config over a refusal over a pause over an outage.
class Failures {
 public:
  void add(const Error& error) {
    complain(error.what());
    if (!worst_ || error.code() > worst_->code()) worst_ = error;
  }
  [[nodiscard]] int status() const { return static_cast<int>(worst_ ? worst_->code() : Exit::ok); }
  [[nodiscard]] const std::optional<Error>& worst() const { return worst_; }

 private:
  std::optional<Error> worst_;
};

void run_tick(host::Connections& connections, bool eager, Failures& failures, notify::Tick& report) {
  Progress progress(/*wanted=*/!connections.log().verbose());
  platform::refresh(connections, eager,
                    {.failed =
                         [&](const Error& error) {
                           const auto line = progress.step_aside();
                           failures.add(error);
                         },
                     .progressed = [&](std::size_t done, std::size_t total) { progress.count(done, total); },
                     .worked_on =
                         [&](const token::Credential& credential, const token::Outcome& outcome) {
                           if (!connections.config().receivers.empty())
                             report.attempts[credential.name] = {outcome.error, outcome.published.errors()};
                         }});
}

void run_tick_and_alert(host::Connections& connections, const RefreshOptions& options, Failures& failures) {
  notify::Tick report{.has_all_apps = options.apps.empty()};
  try {
    run_tick(connections, options.now, failures, report);
  } catch (const Error& error) {
    failures.add(as_error(error));
  }
  for (const Error& error : notify::after_tick(connections, report)) failures.add(error);
}

// Under sudo, root says little.
std::string who_forces() { return printable(abbreviate(environment("SUDO_USER").value_or(user_name()), 64)); }

void run_force(host::Connections& connections, Failures& failures) {
  for (const token::CredentialPtr& token : platform::named_tokens(connections)) {
    try {
      const std::string fate = token->naming_errors([&] { return tick::force(connections, *token, who_forces()); });
      const std::string news = fmt::format("{}: replaced; {}", token->name, fate);
      if (const auto error = error_from([&] { print(news + "\n"); })) {
        throw Error(error->code(), fmt::format("{} ({})", news, error->what()));
      }
    } catch (const Error& error) {
      failures.add(error);
    }
  }
}

std::string dry_run(host::Connections& connections, const RefreshOptions& options) {
  if (options.force) return tick::dry_run(connections, platform::named_catalog(connections), {rules::Purpose::force});
  const std::string renewals = tick::dry_run(connections, platform::catalog_of(connections),
                                             {.purpose = rules::Purpose::tick, .eager = options.now});
  return renewals + platform::describe_upkeep(connections, options.now) +
         notify::dry_run(connections, /*has_all_apps=*/options.apps.empty());
}

}  // namespace

void declare(Declare add, RefreshOptions& options) {
  add.words("APP", "", options.apps, "The apps to renew; default: all");
  auto now = add.flag("--now", options.now, "Check the token now, even if the last try failed only a moment ago");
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
    print(dry_run(connections, options));
  } else if (options.force) {
    run_force(connections, failures);
  } else {
    run_tick_and_alert(connections, options, failures);
    // A run by hand says nothing about the timer.
    if (::isatty(STDIN_FILENO) == 0) host::note_tick(connections, failures.worst());
  }
  return failures.status();
}

}  // namespace wxtoken::cli
