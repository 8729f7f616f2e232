#include "token/fetch.hpp"

#include "rules/backoff.hpp"
#include "rules/refresh_token.hpp"
#include "token/refresh_token.hpp"

namespace wxtoken::token {
namespace {

using rules::Record;

constexpr Millis between_writes = 200ms;

class Fetch {
 public:
  Fetch(const Context& context, const FetchTerms& terms)
      : context_(context),
        records_(context.records),
        terms_(terms),
        attempt_{context.system().random_id(), terms.need, terms.caller, records_.seen().record, records_.now()},
        replacing_(terms.need.replaces(context.rules())) {}

  FetchResult run() {
    std::optional<issuer::Fetched> outcome;
    try {
      const bool may_send = replacing_ ? announce() : is_unchanged();
      // That step has read the store's clock again, which may have been set back since the decision.
      attempt_.start = std::min(attempt_.start, records_.now());
      if (may_send) outcome = send();
    } catch (const Error&) {
      withdraw();
      throw;
    }
    if (!outcome) {
      if (records_.seen().record.certainty.attempt == attempt_.id) withdraw();
      return {};
    }
    attempt_.took = context_.system().now() - started_;
    conclude(*outcome);
    // Those who wait for the lock must not find the record saying that the reply is still awaited.
    if (context_.rules().consumes_input) best_effort([&] { sync_refresh_token(context_); });
    return result_of(*outcome);
  }

 private:
  bool is_unchanged() {
    const std::optional<std::string> decided_on = records_.seen().snapshot.value;
    return records_.read().snapshot.value == decided_on;
  }

  // Written before the request is sent: if we die mid-fetch, the next reader knows that the token may be dead.
  bool announce() {
    records_.swap(announced(attempt_, context_.rules()), store::Durability::confirmed);
    context_.log.step("announce", {{"attempt", attempt_.id}});
    return records_.seen().record.certainty.attempt == attempt_.id;
  }

  // If this fails, the record stays unsettled, which is safe.
  void withdraw() {
    if (!replacing_) return;
    best_effort([&] {
      records_.read();
      records_.update([&](const Record& record, StoreTime) { return withdrawn(record, attempt_); });
    });
  }

  // Nothing if the lease has run out, since someone else may be fetching by now.
  std::optional<issuer::Fetched> send() {
    const Millis timeout = context_.rules().request_timeout;
    const Millis lease_left = lease_end_ - context_.system().now();
    if (lease_left < timeout / 2) return std::nullopt;

    context_.log.step("fetch", {{"reason", terms_.need.reason}});
    issuer::FetchOptions options{.forced = terms_.need.forced,
                                 .endpoint = next_endpoint(attempt_.before, terms_.caller, terms_.need),
                                 .timeout = std::min(timeout, lease_left),
                                 .access_token = terms_.parent_value};
    std::optional<issuer::Fetched> outcome;
    if (context_.rules().consumes_input) {
      // This reply cannot be asked for again, so it is worth a long wait.
      options.timeout =
          std::max(terms_.is_waited_for ? context_.time_left() - time_to_wind_up : rules::reply_wait, timeout);
      outcome = spend_refresh_token(context_, options, terms_.need.manual);
    } else {
      outcome = context_.issuer.fetch(options);
    }
    if (!outcome) return std::nullopt;
    context_.connections.process().fetches.add(context_.credential, 1);
    // After a pause, nobody knows from when the lifetime counts. A harmless request can simply be sent again.
    if (!terms_.need.is_risky(context_.rules()) && context_.system().now() > lease_end_) return std::nullopt;

    // Storing it would call for the next fetch at once.
    const auto* issued = std::get_if<issuer::Issued>(&*outcome);
    if (issued != nullptr && issued->token != attempt_.before.value &&
        started_ + issued->lifetime <= context_.system().now()) {
      return issuer::Trouble{.message = "the token expired before it arrived: check the issuer's lifetime"};
    }
    return outcome;
  }

  void conclude(const issuer::Fetched& outcome) {
    const auto* trouble = std::get_if<issuer::Trouble>(&outcome);
    const bool may_have_replaced = replacing_ && (trouble == nullptr || !trouble->nothing_issued);
    const bool lost_reply = may_have_replaced && trouble != nullptr;
    const LocalTime next_start =
        context_.system().now() + (lost_reply ? context_.rules().request_timeout : rules::between_attempts);
    const bool was_last_try = attempt_.before.refresh.used_at != StoreTime{} &&
                              attempt_.start > attempt_.before.refresh.used_at + context_.rules().retry_within;
    const bool last_chance = !terms_.may_retry || was_last_try || next_start > terms_.last_start;
    const Seen before = records_.seen();
    const auto change = [&](const Record& record, StoreTime now) -> std::optional<Record> {
      return concluded(record, context_.rules(), attempt_, outcome, last_chance, now);
    };
    // If the store has lost the record meanwhile, it is put back with this outcome, like a copy from the request's
    // start.
    records_.expect(change(before.record, records_.now()).value_or(before.record), attempt_.start);

    // A failover that lost the report of an overtaken request would bring back a settled record and its dead token.
    const auto durability = may_have_replaced ? store::Durability::confirmed : store::Durability::relaxed;

    for (bool again = false;; again = true) {
      try {
        if (again) records_.read();
        records_.update(change, durability);
        return;
      } catch (const Error& error) {
        context_.log.step("store", {{"error", error.what()}});
        if (trouble != nullptr && !replacing_) throw;
        if (context_.system().now() + time_to_wind_up >= context_.deadline) {
          const StoreTime now = before.now() + (context_.system().now() - before.snapshot.asked);
          records_.keep_unsaved({change(before.record, now).value_or(before.record), before.snapshot});
          throw;
        }
      }
      context_.system().sleep(between_writes);
    }
  }

  FetchResult result_of(const issuer::Fetched& outcome) {
    rules::Event event{.reason = std::string(terms_.need.reason), .duration = attempt_.took};
    if (const auto* trouble = std::get_if<issuer::Trouble>(&outcome)) {
      context_.log.step("failed", {{"error", trouble->message}});
      event.what = "failed";
      event.errcode = trouble->errcode;
      event.message = trouble->message;
      return {.trouble = *trouble, .event = event};
    }
    const Secret& token = std::get<issuer::Issued>(outcome).token;
    const Record& record = records_.seen().record;
    const bool stored = record.value == token && !record.certainty.unsettled;
    const bool news = token != attempt_.before.value;
    event.what = stored ? "renewed" : "discarded";
    event.fingerprint = token.fingerprint();
    if (!stored) event.message = "another request overtook this one";
    context_.log.step(news ? event.what : "unchanged", {{"fingerprint", event.fingerprint}});
    return {.stored = stored, .event = news ? std::optional{event} : std::nullopt};
  }

  const Context& context_;
  RecordStore& records_;
  const FetchTerms& terms_;
  rules::Attempt attempt_;
  LocalTime started_ = records_.seen().snapshot.local(attempt_.start);
  LocalTime lease_end_ = terms_.lease.snapshot.local(terms_.lease.record.deadline);
  bool replacing_;
};

}  // namespace

FetchResult fetch(const Context& context, const FetchTerms& terms) { return Fetch(context, terms).run(); }

}  // namespace wxtoken::token
