#include "token/source.hpp"

#include <fmt/core.h>

#include "rules/life.hpp"
#include "token/executor.hpp"
#include "token/fetch.hpp"
#include "token/probe.hpp"

namespace wxtoken::token {
using rules::Permission;
using rules::Purpose;
using rules::Request;

namespace {

// The next tick reports what goes wrong with the outputs of a `get`.
bool calls_for_publishing(const Request& request, const Outcome& outcome) {
  return request.purpose == Purpose::tick || (request.stored && !outcome.error);
}

}  // namespace

Source::Source(Connections& connections, const Credential& credential, std::optional<LocalTime> deadline,
               Preloaded preloaded)
    : connections_(connections),
      credential_(credential),
      preloaded_(std::move(preloaded)),
      deadline_(deadline.value_or(connections.system().now() + credential.rules.time_limit())),
      log_(connections.process().log.about(credential.name)),
      issuer_(connections.issuer_of(credential)) {
  copy_ = std::move(preloaded_.copy);
  if (!copy_ && connections.copies() != nullptr) copy_.emplace(connections, credential);
}

Token Source::get(const Wanted& wanted) {
  const Request request{.min_ttl = wanted.min_ttl,
                        .rejected = wanted.rejected,
                        .suspect = wanted.check,
                        .from_web = wanted.only_if_dead || wanted.check};
  if (wanted.local && copy_ && suffices(copy_->seen(), request)) return token_in(copy_->seen(), /*from_copy=*/true);
  note_check_ = wanted.local;
  const Outcome outcome = run(request);
  if (!outcome.error) return token_in(outcome.after, outcome.from_copy);
  const bool was_read = outcome.after.now() != StoreTime{};
  if (!copy_ || !was_read || outcome.from_copy || outcome.error->code() == Exit::config) throw Error(*outcome.error);

  if (outcome.after.record.value.empty()) {
    // Redis has lost the record. A replacing request since then leaves the copy to the probe's word.
    const Outcome local = on_copy(request, Permission::none, {.dead = known_dead_, .in_doubt = !copy_in_step_});
    if (!local.error) return token_in(local.after, /*from_copy=*/true);
  } else if (copy_in_step_ && wanted.rejected.empty()) {
    // Redis may have refused to store a token that we fetched.
    const Seen& copy = copy_.emplace(connections_, credential_).seen();
    if (lasts(copy.record, credential_.rules, copy.now(), wanted.min_ttl)) return token_in(copy, /*from_copy=*/true);
  }
  throw Error(*outcome.error);
}

Outcome Source::run(const Request& request) {
  if (request.purpose == Purpose::force) return on_shared(request);
  // A Cluster may have lost only one shard, so after a tick has met an outage each credential tries its own keys.
  const bool may_be_partial = preloaded_.outage && connections_.process().sharded;
  store::Breaker* breaker = may_be_partial || preloaded_.shared != nullptr ? nullptr : connections_.breaker();
  std::optional<std::string> outage = may_be_partial ? std::nullopt : preloaded_.outage;
  if (!outage && breaker != nullptr) outage = breaker->blocks();
  if (!outage) {
    try {
      Outcome outcome = on_shared(request);
      if (breaker != nullptr) breaker->note_success();
      return outcome;
    } catch (const Outage& failure) {
      outage = failure.what();
      if (breaker != nullptr) breaker->note_failure(*outage);
    }
  }
  if (!copy_) throw Outage(*outage);

  log_.step("fallback", {{"cause", *outage}});
  const bool may_fetch = connections_.process().strategy == Strategy::fetch;
  Outcome outcome = on_copy(request, may_fetch ? Permission::harmless : Permission::none, {.dead = known_dead_});
  outcome.outage = outage;
  // A parent's error may name the outage already.
  if (outcome.error && !std::string_view(outcome.error->what()).starts_with(*outage)) {
    const std::string_view scope = may_fetch ? "" : R"(, where `strategy = "copy"` allows no fetch)";
    outcome.error = {outcome.error->code(),
                     fmt::format("{}; on this host alone{}, {}", *outage, scope, outcome.error->what())};
  }
  return outcome;
}

Token Source::token_in(const Seen& seen, bool from_copy) const {
  const StoreTime until = sure_until(seen.record, credential_.rules, seen.now());
  return {seen.record.value, until - seen.record.copy_offset, until - seen.now(), from_copy};
}

Outcome Source::on_shared(const Request& request) {
  // Work on the copy must be left time for a fetch and a probe.
  const bool can_do_without = preloaded_.outage || (copy_ && suffices(copy_->seen(), request));
  const auto store = connections_.open_shared(
      can_do_without ? store::no_retries : deadline_ - 2 * credential_.rules.request_timeout - time_to_wind_up);
  RecordStore records(connections_, credential_, *store, copy_ ? &*copy_ : nullptr);
  const Context context{connections_, credential_, *issuer_, records, log_, deadline_};

  // Also after a failure: that the token is dead or in doubt is what the copy most needs to know.
  const auto update_copy = [&] {
    if (!records.was_read()) return;
    const Seen known = records.best_known();
    known_dead_ = known.record.dead;
    copy_in_step_ =
        copy_ && copy_->mirror(*connections_.copies(), known, note_check_ || request.purpose != Purpose::get);
  };
  Outcome outcome;
  Request progress = request;
  try {
    work(context, progress, Permission::all, outcome);
    if (calls_for_publishing(progress, outcome)) update_outputs(context, progress, outcome);
  } catch (const Outage&) {
    update_copy();
    throw;
  }
  update_copy();
  return outcome;
}

Outcome Source::on_copy(const Request& request, Permission most, rules::LocalView local) {
  RecordStore records(connections_, credential_, copy_.value(), std::move(local));
  Outcome outcome{.from_copy = true};
  Request progress = request;
  preloaded_.shared = nullptr;
  const Context context{connections_, credential_, *issuer_, records, log_, deadline_};
  work(context, progress, most, outcome);
  if (calls_for_publishing(progress, outcome)) update_outputs_from_copy(context, progress, outcome);
  return outcome;
}

void Source::work(const Context& context, Request& request, Permission most, Outcome& outcome) {
  RecordStore& records = context.records;
  outcome.error = error_from([&] {
    if (request.purpose == Purpose::get && records.peek() && suffices(records.seen(), request)) {
      return log_.step("read", {{"from", "replica"}});
    }
    if (const CredentialState* preloaded = preloaded_.shared; preloaded != nullptr && !preloaded->error) {
      records.adopt(*preloaded);
      request.suspect = is_suspect(*preloaded);
    } else {
      records.read();
      log_.step("read");
    }
    // A warm `get` ends here, without loading the secret.
    if (suffices(records.seen(), request)) return;
    outcome.before = records.seen();
    request.since = records.seen().now();
    identify(request, connections_.process(), credential_, *issuer_, most);
    if (const std::optional<StoreTime> until = execute(context, request).until) {
      outcome.come_back = context.system().now() + (*until - records.now());
    }
    // Readers depend on the tick to put back what the store has lost.
    const bool must_write = request.purpose == Purpose::tick && credential_.renewed_here && !outcome.from_copy;
    if (must_write && records.refusal()) throw Error(*records.refusal());
  });
  outcome.after = records.seen();
}

void Source::update_outputs(const Context& context, const Request& request, Outcome& outcome) {
  RecordStore& records = context.records;
  if (!records.was_read()) return;
  const rules::Record& record = records.seen().record;
  const bool probed_alive = request.probed == record.value && request.probe.liveness == issuer::Liveness::alive;
  const bool known_to_work =
      !credential_.rules.has_probe || probed_alive || std::max(record.issued_at, record.alive_at) >= request.since;
  const std::vector<OutputState> unread;
  outcome.published = publish(context, preloaded_.shared != nullptr ? preloaded_.shared->outputs : unread,
                              known_to_work ? Trust::works : Trust::doubt);
  outcome.outage = outcome.published.outage;
  if (request.purpose == Purpose::get || outcome.outage) return;

  // So that `status` shows it on every host.
  const std::vector<Error>& errors = outcome.published.key_errors;
  const std::string message = errors.empty() ? "" : summary_of(errors).what();
  best_effort([&] {
    records.update([&](const rules::Record& latest, StoreTime now) {
      return with_output_failure(latest, connections_.process().host, message, now);
    });
  });
}

void Source::update_outputs_from_copy(const Context& context, const Request& request, Outcome& outcome) {
  RecordStore& records = context.records;
  if (!records.was_read()) return;
  // Other hosts may have renewed meanwhile. A host without the secret probes only for the sake of its outputs.
  const auto& [record, at] = records.seen();
  if (!credential_.renewed_here && has_local_outputs(credential_) && is_in_doubt(record, at.now)) {
    if (const auto terms = probe_of_tick(record, credential_.rules, request, at.now))
      best_effort([&] { probe(context, *terms, request.since); });
    outcome.after = records.seen();
  }
  outcome.published = publish(context, {}, Trust::copy);
}

bool Source::suffices(const Seen& seen, Request request) const {
  request.since = seen.now();
  return request.purpose == Purpose::get && request.rejected.empty() && !request.suspect &&
         decide(seen.record, credential_.rules, request, seen.now()).is_idle();
}

}  // namespace wxtoken::token
