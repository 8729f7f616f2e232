#include "notify/problems.hpp"

#include <fmt/core.h>

#include "rules/explain.hpp"
#include "rules/life.hpp"

namespace wxtoken::notify {
namespace {

using rules::Part;
using status::Health;
using status::StatusRow;

Level level_of(Health health) { return health >= Health::critical ? Level::critical : Level::warning; }

std::string on_host(const std::string& host, std::string_view text) { return fmt::format("on {}: {}", host, text); }

// Each host that loses the store tells of that by itself, and so also of the end.
Problem store_problem(const config::Config& config, const std::string& witness, Level level, std::string_view text) {
  return {.subject = "store:" + witness,
          .cause = config.redis ? "redis" : "store",
          .name = config.redis ? "Redis" : "state_dir",
          .level = level,
          .text = on_host(config.host, text),
          .local = true};
}

// An app whose config is faulty has no keys.
std::string name_as_subject(const StatusRow& row) { return "app:" + row.credential->name; }

std::string subject_of(const StatusRow& row) {
  return row.credential->account == nullptr ? name_as_subject(row) : row.keys().record;
}

// Its outputs aside, which are subjects of their own.
bool is_ailing(const StatusRow& row) {
  return row.diagnosis.health != Health::ok && row.diagnosis.part != Part::publish;
}

// The cause of an error that has left no trace in the store.
std::string cause_of(const Error& error) {
  if (error.code() == Exit::config) return "config";
  return error.code() == Exit::refused ? "issuer" : "refresh";
}

class TickView {
 public:
  TickView(const Tick& tick, const status::Status& status, const config::Config& config, const std::string& witness)
      : tick_(tick), status_(status), config_(config), view_{.witness = witness, .store_works = !status.store.outage} {}

  View make() && {
    for (const StatusRow& row : status_.rows) add_row(row);
    add_store();
    view_.checked_all = tick_.has_all_apps && !tick_.is_dry_run && view_.store_works;
    // The subjects of a faulty app are not known.
    view_.has_all_subjects = view_.checked_all && std::ranges::all_of(config_.bad_apps, &config::BadApp::is_copy);
    return std::move(view_);
  }

 private:
  void add_store() {
    view_.checked.insert("store:" + view_.witness);
    if (!status_.store.outage) return;
    // As grave as its effects, so that one message has both.
    view_.problems.push_back(store_problem(config_, view_.witness, level_of(status_.health),
                                           *status_.store.outage + "; start Redis, or check the network"));
  }

  void add_row(const StatusRow& row) {
    const token::Credential& credential = *row.credential;
    const auto found = tick_.attempts.find(credential.name);
    const Attempt* attempt = found == tick_.attempts.end() ? nullptr : &found->second;
    if (view_.store_works && row.seen.now() != StoreTime{}) {
      view_.at = std::min(view_.at.value_or(StoreTime::max()), row.seen.now());
    }
    if (!tick_.is_dry_run) view_.checked.insert({subject_of(row), name_as_subject(row)});
    if (is_sound(row)) view_.sound.insert(subject_of(row));
    add_outputs(row, attempt);

    std::optional<Problem> problem = diagnosed(row, attempt);
    if (attempt != nullptr && attempt->error) problem = with_own_error(std::move(problem), row, *attempt->error);
    if (problem) add_unless_parent_explains(row, std::move(*problem));
  }

  // The row lacks what this host could not write down.
  void add_outputs(const StatusRow& row, const Attempt* attempt) {
    const std::string subject = "outputs:" + subject_of(row);
    const auto add = [&](const std::string& host, std::string_view text, bool local) {
      view_.problems.push_back({.subject = subject,
                                .cause = "publish",
                                .host = host,
                                .name = row.credential->name,
                                .text = on_host(host, text),
                                .local = local,
                                .hearsay = !local});
    };
    const bool fails_here = attempt != nullptr && !attempt->output_errors.empty();
    if (fails_here) add(config_.host, token::summary_of(attempt->output_errors).what(), /*local=*/true);
    // Without the store, other hosts' failures are out of date, and a tick does not try all its own outputs.
    const bool knows_all = view_.store_works && !row.error;
    for (const rules::OutputFailure& failure : row.output_failures()) {
      const bool is_ours = failure.host == config_.host;
      if (is_ours ? !fails_here : knows_all) add(failure.host, failure.message, /*local=*/is_ours);
    }
    if (!knows_all) return;
    if (!tick_.is_dry_run) view_.checked.insert(subject);
    view_.sound.insert(subject);
  }

  // A problem lasts until the credential is sound, so a cause that comes and goes is told only once.
  static bool is_sound(const StatusRow& row) {
    if (!is_ailing(row)) return true;
    return is_only_a_copy(row) && !is_overdue(row.seen.record, row.credential->rules, row.seen.now());
  }

  static bool is_only_a_copy(const StatusRow& row) {
    return row.diagnosis.part == Part::redis && row.diagnosis.health == Health::warning;
  }

  // Whether the row shows only a moment in a renewal: another host's, or the one that a dry run stands for.
  [[nodiscard]] bool is_passing(const StatusRow& row, const Attempt* attempt) const {
    if (row.error || latest_failure(row.seen.record, row.seen.now()) != nullptr) return false;
    if (row.is_locked()) return !row.is_paused();
    const bool tried_here = tick_.is_dry_run || (attempt != nullptr && !attempt->error);
    return row.diagnosis.part == Part::timer && row.credential->renewed_here && tried_here;
  }

  [[nodiscard]] std::optional<Problem> diagnosed(const StatusRow& row, const Attempt* attempt) const {
    const status::Diagnosis& diagnosis = row.diagnosis;
    if (!is_ailing(row) || is_only_a_copy(row) || is_passing(row, attempt)) return std::nullopt;
    Problem problem{.subject = subject_of(row),
                    .cause = std::string(name_of(diagnosis.part)),
                    .name = row.credential->name,
                    .level = level_of(diagnosis.health),
                    .text = diagnosis.problem,
                    .local = diagnosis.part == Part::config || diagnosis.part == Part::redis};
    problem.hearsay = !problem.local;
    if (const rules::Failure* failure = latest_failure(row.seen.record, row.seen.now())) {
      problem.text += " " + on_host(failure->caller.host, failure->message);
      problem.errcode = failure->errcode;
    } else if (problem.local) {
      problem.text = on_host(config_.host, problem.text);
    }
    return problem;
  }

  std::optional<Problem> with_own_error(std::optional<Problem> problem, const StatusRow& row, const Error& error) {
    const Part part = row.diagnosis.part;
    Problem own{.subject = subject_of(row),
                .cause = cause_of(error),
                .name = row.credential->name,
                .text = on_host(config_.host, error.what()),
                .local = true};
    const bool is_config = error.code() == Exit::config;
    if (!problem) return is_config || view_.store_works ? std::optional{own} : std::nullopt;
    // To `status`, an error that leaves no trace looks like a stopped timer.
    if (part == Part::timer || part == Part::config) {
      own.level = problem->level;
      if (own.level == Level::critical) {
        own.text = fmt::format("{}; {}", shortfall(row.seen.record, row.credential->rules, row.seen.now()), own.text);
      }
      return own;
    }
    if (is_config && part != Part::store) {
      view_.problems.push_back(std::move(own));
      return problem;
    }
    // While the token works, another host's success must not pass for the end of this host's failure.
    const rules::Failure* failure = latest_failure(row.seen.record, row.seen.now());
    problem->local |= problem->level == Level::warning && failure != nullptr && !failure->concerns_fleet &&
                      failure->caller.host == config_.host;
    problem->hearsay = false;
    return problem;
  }

  // A ticket mostly fails because its token does.
  void add_unless_parent_explains(const StatusRow& row, Problem problem) {
    levels_[row.credential.get()] = problem.level;
    const auto parent = levels_.find(row.credential->parent.get());
    if (parent == levels_.end() || parent->second < problem.level) view_.problems.push_back(std::move(problem));
  }

  const Tick& tick_;
  const status::Status& status_;
  const config::Config& config_;
  View view_;
  std::map<const token::Credential*, Level> levels_;
};

}  // namespace

View view_of(const Tick& tick, const status::Status& status, const config::Config& config, const std::string& witness) {
  return TickView(tick, status, config, witness).make();
}

View view_of(const Error& error, const config::Config& config, const std::string& witness) {
  return {.witness = witness,
          .problems = {store_problem(config, witness, Level::critical, error.what())},
          .store_works = false};
}

View view_of(const Job& job, const config::Config& config, const std::string& witness) {
  // A run that succeeds, on any host that shares the lock, ends the problem.
  const std::string subject = job.is_local || !config.redis ? fmt::format("{}:{}", config.host, job.key) : job.key;
  if (job.exit_status == 0) return {.witness = witness, .sound = {subject}};
  const std::string text = fmt::format("{} (exit status {}); read its log, and `wxtoken status --locks --history{}`",
                                       job.complaint.empty() ? "the job failed" : job.complaint, job.exit_status,
                                       job.is_local ? " --local" : "");
  return {.witness = witness,
          .problems = {{.subject = subject,
                        .cause = job_cause,
                        .name = job.title,
                        .level = Level::critical,
                        .text = on_host(config.host, text)}}};
}

}  // namespace wxtoken::notify
