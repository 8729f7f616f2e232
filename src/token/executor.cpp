#include "token/executor.hpp"

#include "base/delayed_stop.hpp"
#include "base/pasted.hpp"
#include "token/fetch.hpp"
#include "token/probe.hpp"
#include "token/refresh_token.hpp"
#include "token/request_lock.hpp"
#include "token/source.hpp"

namespace wxtoken::token {
namespace {

using rules::Action;
using rules::Decision;

class Executor {
 public:
  Executor(const Context& context, rules::Request& request)
      : context_(context),
        records_(context.records),
        request_(request),
        lock_(context.connections, records_, context.credential, records_.keys().renewal, "renewal") {}

  Decision run() {
    sync();
    while (true) {
      request_.time_left = context_.time_left();
      request_.fetches = context_.connections.process().fetches.of(context_.credential);
      request_.cannot_write = records_.refusal().has_value();
      const Seen& seen = records_.seen();
      Decision decision = decide(seen.record, context_.rules(), request_, seen.now());
      switch (decision.action) {
        case Action::serve:
          if (decision.need && !request_.holder.empty()) context_.log.step("busy", {{"holder", request_.holder}});
          return decision;
        case Action::refuse:
          throw Error(decision.obstacle.value());
        case Action::wait:
          records_.nap(decision.until ? *decision.until - seen.now() : Millis::max());
          look();
          break;
        case Action::fetch:
          request_.fetch_error = error_from([&] { fetch_under_lock(decision); });
          if (request_.fetch_error) {
            look();
          } else {
            sync();
          }
          break;
        case Action::probe:
          request_.probed = seen.record.value;
          request_.probe = probe(context_, decision.probe, request_.since);
          break;
      }
    }
  }

 private:
  void sync() {
    if (!context_.rules().consumes_input || request_.permission != rules::Permission::all) return;
    request_.fetch_error = error_from([&] { sync_refresh_token(context_); });
  }

  void look() {
    lock_.look();
    note_renewal(request_, lock_.seen());
  }

  void fetch_under_lock(const Decision& decision) {
    // Getting the parent's value may take longer than the lease, so it is a step of its own.
    if (context_.credential.parent && parent_value_.empty()) return ask_parent();
    request_.tried = true;
    // A reboot or a Ctrl-C must not cut off a reply that cannot be asked for again.
    std::optional<DelayedStop> delayed_stop;
    if (context_.rules().consumes_input) delayed_stop.emplace();
    if (!lock_.try_take()) return note_renewal(request_, lock_.seen());
    context_.log.step("lock");

    FetchResult result;
    try {
      context_.issuer.prepare();
      result = fetch(context_, {decision.need.value(), request_.caller, parent_value_, lock_.seen(),
                                context_.deadline - decision.kept_back - context_.rules().request_timeout,
                                !parent_was_reported_, /*is_waited_for=*/request_.purpose == rules::Purpose::get});
    } catch (const Error&) {
      lock_.release();
      throw;
    }
    lock_.release();
    request_.renewal = rules::Renewal::free;
    request_.stored = request_.stored || result.stored;
    // Nothing was sent, since the record had changed. A store that keeps evicting it must not make us spin.
    if (request_.fetches == context_.connections.process().fetches.of(context_.credential)) records_.nap();
    if (result.event) {
      result.event->user = request_.user;
      records_.note(*result.event);
    }
    if (result.trouble && result.trouble->dead_token && !std::exchange(parent_was_reported_, true)) ask_parent();
  }

  // If we have a value already, the issuer has refused it.
  void ask_parent() {
    Source parent(context_.connections, *context_.credential.parent, context_.deadline);
    parent_value_ = parent.get({.rejected = parent_value_}).value;
  }

  const Context& context_;
  RecordStore& records_;
  rules::Request& request_;
  RequestLock lock_;
  Secret parent_value_;
  bool parent_was_reported_ = false;
};

}  // namespace

Decision execute(const Context& context, rules::Request& request) { return Executor(context, request).run(); }

void identify(rules::Request& request, const Process& process, const Credential& credential, issuer::Issuer& issuer,
              rules::Permission most) {
  const bool is_get = request.purpose == rules::Purpose::get;
  // `get` may fetch wherever it can have the parent's value.
  const bool may_fetch = credential.renewed_here || (is_get && credential.parent);
  request.permission = may_fetch ? most : rules::Permission::none;
  request.caller.host = process.host;
  if (request.permission == rules::Permission::none) return;
  try {
    request.caller.secret_digest = issuer.secret_digest();
    return;
  } catch (const FlawedSecret& flaw) {
    if (!is_get) throw;
    request.fetch_error = flaw;  // named if there is no token to print
  } catch (const Error&) {
    if (!is_get) throw;
  }
  request.permission = rules::Permission::none;
}

}  // namespace wxtoken::token
