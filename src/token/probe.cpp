#include "token/probe.hpp"

#include <array>

#include "token/request_lock.hpp"

namespace wxtoken::token {
namespace {

using issuer::Liveness;
using issuer::Verdict;
using rules::Record;

Verdict overtaken() { return {Liveness::unknown, "a renewal began meanwhile"}; }

std::optional<Verdict> recorded_verdict(const Record& record, const Secret& token, StoreTime since,
                                        const std::string& host, bool from_web) {
  if (record.value != token) return overtaken();
  if (record.is_dead()) return Verdict{Liveness::dead};
  if ((from_web ? record.certainty.web_probed_at : last_probe_for(record, host)) <= since) return std::nullopt;
  if (record.certainty.alive_until >= record.certainty.probed_at) return Verdict{Liveness::alive};
  return Verdict{Liveness::unknown, record.certainty.probe_error.empty() ? "another process's probe got no clear answer"
                                                                         : record.certainty.probe_error};
}

Verdict send_probe(const Context& context, StoreTime since, bool from_web) {
  RecordStore& records = context.records;
  const Seen before = records.seen();
  const Secret& token = before.record.value;
  const Millis limit = context.rules().request_timeout;
  Verdict verdict = context.issuer.probe(token, std::clamp(context.time_left(), limit / 4, limit));
  const bool dead = verdict.liveness == Liveness::dead;
  constexpr std::array names{"alive", "dead", "unknown"};
  context.log.step("probe", {{"verdict", names.at(static_cast<std::size_t>(verdict.liveness))}});

  const auto judge = [&](const Record& record, StoreTime) {
    return judged(record, context.rules(), before.record, before.now(), since, verdict,
                  context.connections.process().host, from_web);
  };
  bool written = false;
  best_effort([&] { written = records.update(judge); });
  if (dead) {
    records.remember_dead(token);
    if (written) records.note({.what = "dead", .reason = "probe", .fingerprint = token.fingerprint()});
    if (!written) records.read();
    return verdict;
  }
  const Record& after = (written ? records.seen() : records.read()).record;
  const bool stands =
      after.value == token && after.certainty.attempt == before.record.certainty.attempt && !after.is_dead();
  return stands ? verdict : overtaken();
}

}  // namespace

Verdict probe(const Context& context, const rules::ProbeTerms& terms, StoreTime command_began) {
  RecordStore& records = context.records;
  const Secret token = records.seen().record.value;
  const std::string& host = context.connections.process().host;
  RequestLock lock(context.connections, records, context.credential, records.keys().probe, "probe");
  const Millis max_age = std::max(records.seen().now() - terms.since, context.rules().request_timeout + 1s);
  for (bool our_turn = false;;) {
    const Seen& seen = records.seen();
    // After a long wait or a pause, a probe from its beginning says little.
    const StoreTime recent = std::max(terms.since, seen.now() - max_age);
    if (auto verdict = recorded_verdict(seen.record, token, recent, host, terms.from_web)) return std::move(*verdict);
    if (our_turn) return send_probe(context, command_began, terms.from_web);
    if (context.time_left() <= 0ms) return {Liveness::unknown, "time ran out"};

    const Millis pause = std::min(seen.record.certainty.probed_at + terms.spacing - seen.now(), terms.spacing);
    if (pause <= 0ms) our_turn = !best_effort([&] { our_turn = lock.try_take(); }) || our_turn;
    if (our_turn) {
      records.read();
    } else {
      records.nap(pause > 0ms ? pause : Millis::max());
      lock.look();
    }
  }
}

}  // namespace wxtoken::token
