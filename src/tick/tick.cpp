#include "tick/tick.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "rules/life.hpp"
#include "rules/watch.hpp"
#include "tick/plan.hpp"
#include "tick/stay.hpp"
#include "tick/worker_pool.hpp"
#include "token/source.hpp"

namespace wxtoken::tick {
namespace {

using token::Connections;
using token::Credential;

// What has not begun by then is left to the next tick, so that ticks do not pile up.
constexpr Millis last_start = 55s;

// A credential that needs attention.
struct Work {
  const Credential* credential;
  token::Preloaded preloaded;
  bool can_wait = false;  // it is only a merchant's routine probe, of which there may be thousands
  std::vector<Work*> children;
  Stay stay{*credential};
  // However often the tick comes back, each is said once.
  bool renewal_was_reported = false;
  bool outputs_were_reported = false;

  // Credentials that have been failing may be slow too, so they come last. Otherwise the most urgent comes first.
  [[nodiscard]] std::tuple<bool, bool, StoreTime> rank() const {
    if (preloaded.shared == nullptr) return {};
    const rules::Record& record = preloaded.shared->seen.record;
    return {can_wait, !record.failures.empty(), can_wait ? record.certainty.probed_at : good_until(record)};
  }
};

class Tick {
 public:
  Tick(Connections& connections, bool eager, const Observer& observer, Deliveries& deliveries)
      : connections_(connections),
        request_{.purpose = rules::Purpose::tick, .eager = eager},
        observer_(observer),
        deliveries_(deliveries) {}

  void run(const token::Catalog& catalog) {
    find_work(catalog);
    std::ranges::stable_sort(work_, {}, &Work::rank);
    std::map<const Credential*, Work*> by_credential;
    for (Work& work : work_) {
      if (!work.can_wait) by_credential[work.credential] = &work;
    }
    for (Work& work : work_) {
      const auto parent = by_credential.find(work.credential->parent.get());
      if (parent == by_credential.end()) {
        schedule(work, /*parent_failed=*/false);
      } else {
        parent->second->children.push_back(&work);
      }
    }
    pool_.run(connections_, work_.size());
    report_the_rest();
  }

 private:
  // Also brings the copies of idle credentials up to date. A tick always tries Redis, whatever the breaker says.
  void find_work(const token::Catalog& catalog) {
    std::vector<token::LocalCopy> copies;
    work_.reserve(catalog.size());
    if (connections_.copies() != nullptr) {
      copies.reserve(catalog.size());
      for (const auto& credential : catalog) copies.emplace_back(connections_, *credential);
    }
    store::Breaker* breaker = connections_.breaker();
    try {
      states_ = read_states(connections_, connections_.database(std::nullopt), catalog);
      if (breaker != nullptr) breaker->note_success();
    } catch (const Outage& outage) {
      outage_ = outage.what();
      if (breaker != nullptr) breaker->note_failure(*outage_);
    }
    for (std::size_t i = 0; i < catalog.size(); ++i) {
      token::LocalCopy* copy = copies.empty() ? nullptr : &copies[i];
      if (!outage_ && settle_if_idle(states_[i], copy)) continue;
      work_.push_back({catalog[i].get(), {.shared = outage_ ? nullptr : &states_[i], .outage = outage_}});
      work_.back().can_wait = !outage_ && is_routine_probe(states_[i]);
      if (copy != nullptr) work_.back().preloaded.copy.emplace(std::move(*copy));
    }
  }

  bool is_routine_probe(const token::CredentialState& state) {
    if (state.credential->merchant.empty() || request_.eager) return false;
    const rules::Decision step = first_step(connections_, state, request_);
    return step.action == rules::Action::probe && !step.need && serves(state.seen.record, state.seen.now()) &&
           outputs_are_current(state);
  }

  static bool outputs_are_current(const token::CredentialState& state) {
    return std::ranges::none_of(state.outputs, [&](const token::OutputState& output) {
      return needs_work(output, state.seen, state.credential->rules);
    });
  }

  bool settle_if_idle(const token::CredentialState& state, token::LocalCopy* copy) {
    const rules::Rules& rules = state.credential->rules;
    const auto& [record, at] = state.seen;
    // Only a visit keeps the refresh token on this disk and in the store up to date with each other.
    if (rules.consumes_input && state.credential->renewed_here) return false;
    if (!first_step(connections_, state, request_).is_idle() || !outputs_are_current(state)) return false;
    if (reconciled(record, rules, local_view_of(*state.credential, copy, at), at.now) ||
        std::ranges::count(record.output_failures, connections_.process().host, &rules::OutputFailure::host) > 0)
      return false;
    if (has_local_outputs(*state.credential) && next_look(record, rules, at.now)) return false;
    if (copy != nullptr) copy->mirror(*connections_.copies(), state.seen, /*note_check=*/true);
    connections_.process().log.about(state.credential->name).step("fresh");
    return true;
  }

  void schedule(Work& work, bool parent_failed) {
    const auto task = [this, &work, parent_failed](Connections& connections) {
      const bool in_time = connections.system().now() < started_ + last_start;
      // Children mostly fail because their parent does, and one line says that.
      work.renewal_was_reported = parent_failed;
      const bool failed = in_time && !visit(connections, work, work.preloaded);
      for (Work* child : work.children) schedule(*child, failed);
      const std::scoped_lock lock(mutex_);
      if (!in_time && !work.can_wait) ++skipped_;
      observer_.progressed(++done_, work_.size());
    };
    // The pool goes by time, so these come after all other work, even work that is added later.
    pool_.add(*work.credential, task, work.can_wait ? started_ : LocalTime{});
  }

  // With nothing preloaded, it has come back for a token that was about to end. Returns whether the credential is
  // sound.
  bool visit(Connections& connections, Work& work, const std::optional<token::Preloaded>& preloaded) {
    const Credential& credential = *work.credential;
    const LocalTime began = connections.system().now();
    token::Outcome outcome;
    try {
      token::Source source(connections, credential, std::nullopt, preloaded.value_or(token::Preloaded{}));
      outcome = source.run(preloaded ? request_ : rules::Request{rules::Purpose::tick});
    } catch (const Outage& outage) {
      outcome.outage = outage.what();
    }
    if (outcome.after.now() == StoreTime{}) remove_ended_files(connections, credential);
    for (token::Delivery& delivery : outcome.published.deliveries) deliveries_.add(credential, std::move(delivery));
    report(work, outcome);

    if (const std::optional<LocalTime> next = work.stay.after(outcome, began)) {
      pool_.add(credential, [this, &work](Connections& later) { visit(later, work, std::nullopt); }, *next);
    }
    return !outcome.error;
  }

  void report(Work& work, const token::Outcome& outcome) {
    const std::scoped_lock lock(mutex_);
    if (observer_.worked_on) observer_.worked_on(*work.credential, outcome);
    if (!outage_) outage_ = outcome.outage;
    if (outcome.error && !std::exchange(work.renewal_was_reported, true)) {
      tell(*work.credential, *outcome.error);
      outage_was_named_ = outage_was_named_ || outcome.from_copy;
    }
    // A key may fail only because the renewal did, and one line says that.
    const std::vector<Error> errors = outcome.error ? outcome.published.local_errors : outcome.published.errors();
    if (!errors.empty() && !std::exchange(work.outputs_were_reported, true))
      tell(*work.credential, token::summary_of(errors));
  }

  void tell(const Credential& credential, const Error& error) {
    const Error named = credential.named(error);
    if (!observer_.takes_over || !observer_.takes_over(credential, named)) observer_.failed(named);
  }

  void report_the_rest() {
    if (skipped_ > 0) {
      observer_.failed(Error(Exit::unavailable, fmt::format("{} apps were left for the next tick, as this one ran out "
                                                            "of time: see `wxtoken status` for the slow issuer",
                                                            skipped_)));
    }
    if (!outage_ || outage_was_named_) return;
    observer_.failed(connections_.copies() != nullptr
                         ? Error(Exit::unavailable, *outage_ + "; `get` serves this host's copies until it is back")
                         : as_error(Outage(*outage_)));
  }

  Connections& connections_;
  rules::Request request_;
  const Observer& observer_;
  Deliveries& deliveries_;
  LocalTime started_ = connections_.system().now();
  std::vector<token::CredentialState> states_;
  std::vector<Work> work_;
  WorkerPool pool_;

  std::mutex mutex_;  // for the observer and all below
  std::optional<std::string> outage_;
  bool outage_was_named_ = false;
  std::size_t done_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

void run(Connections& connections, const token::Catalog& catalog, bool eager, const Observer& observer) {
  Deliveries deliveries;
  renew(connections, catalog, eager, observer, deliveries);
  finish(deliveries, observer);
}

void renew(Connections& connections, const token::Catalog& catalog, bool eager, const Observer& observer,
           Deliveries& deliveries) {
  Tick(connections, eager, observer, deliveries).run(catalog);
}

void finish(Deliveries& deliveries, const Observer& observer) {
  for (const auto& [credential, error] : deliveries.finish()) observer.failed(credential->named(error));
}

}  // namespace wxtoken::tick
