#include "token/source.hpp"

#include <fmt/core.h>

#include "rules/life.hpp"
#include "rules/need.hpp"
#include "token/executor.hpp"
#include "token/fetch.hpp"
#include "token/probe.hpp"

namespace wxtoken::token {
namespace {

using rules::Permission;
using rules::Purpose;
using rules::Request;

Token token_in(const Seen& seen, bool from_copy) {
  const rules::Record& record = seen.record;
  return {record.value, record.expires_at - record.copy_offset, record.expires_at - seen.now(), from_copy};
}

}  // namespace

Source::Source(Connections& connections, const Credential& credential, std::optional<LocalTime> deadline,
               Findings findings)
    : connections_(connections),
      credential_(credential),
      findings_(std::move(findings)),
      deadline_(deadline.value_or(connections.system().now() + credential.rules.time_limit())),
      log_(connections.process().log.about(credential.name)),
      issuer_(connections.issuer_of(credential)) {
  if (findings_.copy) {
    copy_.emplace(*connections.copies(), *findings_.copy);
  } else if (store::Store* copies = connections.copies()) {
    copy_.emplace(*copies, credential);
  }
}

Token Source::get(const Wanted& wanted) {
  const Request request{.min_ttl = wanted.min_ttl, .rejected = wanted.rejected};
  if (wanted.local && copy_ && suffices(copy_->seen(), request)) return token_in(copy_->seen(), /*from_copy=*/true);
  note_check_ = wanted.local;
  const Outcome outcome = run(request);
  if (!outcome.error) return token_in(outcome.after, outcome.from_copy);
  if (!copy_ || outcome.from_copy || outcome.error->code() == Exit::config) throw Error(*outcome.error);

  if (outcome.after.record.value.empty()) {
    // Redis has lost the record. A replacing request since then leaves the copy to the probe's word.
    const Outcome local =
        on_copy(request, Permission::none,
                {.dead = known_dead_, .newest_issued_at = copy_in_step_ ? StoreTime{} : StoreTime::max()});
    if (!local.error) return token_in(local.after, /*from_copy=*/true);
  } else if (copy_in_step_ && wanted.rejected.empty()) {
    // Redis may have refused to store a token that we fetched.
    const Seen& copy = copy_.emplace(*connections_.copies(), credential_).seen();
    if (serves(copy.record, copy.now(), wanted.min_ttl)) return token_in(copy, /*from_copy=*/true);
  }
  throw Error(*outcome.error);
}

Outcome Source::run(const Request& request) {
  if (request.purpose == Purpose::force) return on_shared(request);
  // A Cluster may have lost only one shard, so after a tick has met an outage each credential tries its own keys.
  const bool may_be_partial = findings_.outage && connections_.process().sharded;
  store::Breaker* breaker = may_be_partial || findings_.shared != nullptr ? nullptr : connections_.breaker();
  std::optional<std::string> outage = may_be_partial ? std::nullopt : findings_.outage;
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
  if (outcome.error) {
    const std::string_view scope = may_fetch ? "" : R"(, where `strategy = "copy"` allows no fetch)";
    outcome.error = {outcome.error->code(),
                     fmt::format("{}; on this host alone{}, {}", *outage, scope, outcome.error->what())};
  }
  return outcome;
}

Outcome Source::on_shared(const Request& request) {
  // Work on the copy must be left time for a fetch and a probe.
  const bool can_do_without = findings_.outage || (copy_ && suffices(copy_->seen(), request));
  const auto store = connections_.open_shared(
      can_do_without ? store::no_retries : deadline_ - 2 * credential_.rules.request_timeout - time_to_wind_up);
  RecordStore records(connections_, credential_, *store, copy_ ? copy_->knowledge() : rules::Knowledge{});
  const Context context{connections_, credential_, *issuer_, records, log_, deadline_};

  // Also after a failure: that the token is dead or in doubt is what the copy most needs to know.
  const auto update_copy = [&] {
    const Seen known = records.best_known();
    known_dead_ = known.record.dead;
    copy_in_step_ = copy_ && copy_->mirror(known, note_check_ || request.purpose != Purpose::get);
  };
  Outcome outcome;
  Request progress = request;
  try {
    work(context, progress, Permission::all, outcome);
    // The next tick reports what goes wrong with the outputs of a `get`.
    if (request.purpose == Purpose::tick || (progress.stored && !outcome.error))
      update_outputs(context, progress, outcome);
  } catch (const Outage&) {
    update_copy();
    throw;
  }
  update_copy();
  return outcome;
}

Outcome Source::on_copy(const Request& request, Permission most, rules::Knowledge knowledge) {
  RecordStore records(connections_, credential_, *connections_.copies(), std::move(knowledge));
  Outcome outcome{.from_copy = true};
  Request progress = request;
  findings_.shared = nullptr;
  work({connections_, credential_, *issuer_, records, log_, deadline_}, progress, most, outcome);
  return outcome;
}

void Source::work(const Context& context, Request& request, Permission most, Outcome& outcome) {
  RecordStore& records = context.records;
  outcome.error = error_from([&] {
    if (request.purpose == Purpose::get && records.peek() && suffices(records.seen(), request)) {
      return log_.step("read", {{"from", "replica"}});
    }
    if (const CredentialState* surveyed = findings_.shared; surveyed != nullptr && !surveyed->error) {
      records.adopt(surveyed->seen, context.system().now() - surveyed->read_at);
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
  });
  outcome.after = records.seen();
}

// Another program's token in an output means that it fetched, which may have killed ours.
void Source::update_outputs(const Context& context, const Request& request, Outcome& outcome) {
  const std::vector<OutputState> unread;
  Published published = publish(context, findings_.shared != nullptr ? findings_.shared->outputs : unread);
  outcome.output_errors = std::move(published.errors);
  outcome.outage = std::move(published.outage);
  const rules::Rules& rules = credential_.rules;
  if (!published.displaced || request.purpose != Purpose::tick || rules.refetch != rules::Refetch::replaces ||
      !rules.has_probe)
    return;
  if (probe(context, context.records.seen().now(), rules::report_spacing).liveness != issuer::Liveness::dead) return;
  findings_.shared = nullptr;
  Request again;
  work(context, again, Permission::all, outcome);
  publish(context, unread);
}

bool Source::suffices(const Seen& seen, Request request) const {
  request.since = seen.now();
  return request.purpose == Purpose::get && request.rejected.empty() &&
         decide(seen.record, credential_.rules, request, seen.now()).is_idle();
}

}  // namespace wxtoken::token
