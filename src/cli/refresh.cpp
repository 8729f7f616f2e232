#include "cli/refresh.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "ops/errand.hpp"
#include "ops/tick.hpp"
#include "token/policy.hpp"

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

void run_tick(ops::Session& session, bool eager, Failures& failures) {
  Progress progress(/*wanted=*/!session.log().verbose());
  ops::tick(session, eager,
            {.failed =
                 [&](const Error& error) {
                   const auto line = progress.step_aside();
                   failures.add(error);
                 },
             .progressed = [&](std::size_t done, std::size_t total) { progress.count(done, total); }});
}

std::string fate_of_old_token(const ops::Subject& subject, std::optional<Millis> left) {
  const token::Rules& rules = subject.credential.rules;
  if (!left && rules.refetch == issuer::Refetch::adds) return "any older token works until it expires";
  const Millis lives = left.value_or(rules.overlap);
  if (lives == 0ms) return "the old token no longer works";
  const std::string fate = fmt::format("the old token works for up to {} more", format_duration(lives));
  return rules.can_force ? fate + "; to end it sooner, run this again in 30s" : fate;
}

void run_force(ops::Session& session, Failures& failures) {
  for (const config::App& app : session.config().apps) {
    const ops::Subject subject = ops::subject_of(session.config(), app);
    try {
      const std::optional<Millis> left =
          subject.labelling_errors([&] { return ops::Errand(session, subject).force(); });
      const std::string news = fmt::format("{}: replaced; {}", app.name, fate_of_old_token(subject, left));
      if (const auto error = error_from([&] { print(news + "\n"); })) {
        throw Error(error->code(), fmt::format("{} ({})", news, error->what()));
      }
    } catch (const Error& error) {
      failures.add(error);
    }
  }
}

std::string intention(const ops::Subject& subject, const ops::Plan& plan, const token::Seen& seen) {
  if (plan.obstacle) return fmt::format("would not fetch: {}", plan.obstacle->what());
  if (!subject.is_renewed_here()) return "would not fetch: this host has no secret, and only keeps its copy";
  const token::Rules& rules = subject.credential.rules;
  if (plan.need) {
    const bool kills = plan.need->replaces(rules) && !seen.record.value.empty();
    return fmt::format("would fetch ({}){}", plan.need->reason, kills ? ", replacing the stored token" : "");
  }
  if (plan.stay_until)
    return fmt::format("would wait {} for it to end, and fetch then", format_duration(*plan.stay_until - seen.now()));
  return fmt::format("fresh; due in {}", format_duration(due_at(seen.record, rules) - seen.now()));
}

std::string intention(const ops::PublishedKey& key, const ops::Plan& plan) {
  using enum publish::Standing;
  if (key.obstacle) return fmt::format("would not publish to {}: {}", key.shown, key.obstacle->what());
  if (key.standing == other_encoding) return "would not publish to " + key.shown + ", which holds another encoding";
  if (key.standing == dead && !plan.fetches()) return "would remove the dead token from " + key.shown;
  const std::string writes = "would publish to " + key.shown;
  if (key.standing == other_token) return writes + ", over another program's token";
  if (key.standing == dead) return writes + ", over the dead token";
  if (key.standing == current) return writes + ", if the fetch brings a new value";
  return writes + (key.standing == missing ? ", which is missing" : ", which is out of date");
}

ops::RefreshMode mode_of(const RefreshOptions& options) {
  if (options.force) return ops::RefreshMode::force;
  return options.now ? ops::RefreshMode::now : ops::RefreshMode::due;
}

void run_dry(ops::Session& session, ops::RefreshMode mode) {
  const std::vector<ops::Subject> subjects = ops::subjects_of(session.config());
  std::vector<ops::Finding> findings = ops::survey(session, subjects);
  ops::add_holders(session.shared(), subjects, findings);
  std::string text;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const ops::Plan plan = ops::plan_for(session.config(), subjects[i], findings[i], mode);
    const auto say = [&](const std::string& what) { text += printable(subjects[i].label() + ": " + what) + "\n"; };
    say(intention(subjects[i], plan, findings[i].seen));
    for (const ops::PublishedKey& key : plan.publish) say(intention(key, plan));
  }
  print(text);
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
  ops::Session session(config, common.log);
  if (options.dry_run) {
    run_dry(session, mode_of(options));
  } else if (options.force) {
    run_force(session, failures);
  } else {
    run_tick(session, options.now, failures);
  }
  return failures.status();
}

}  // namespace wxtoken::cli
