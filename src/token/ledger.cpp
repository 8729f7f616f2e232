#include "token/ledger.hpp"

namespace wxtoken::token {

Ledger::Ledger(const Context& context, store::Store& store, Knowledge knowledge)
    : context_(context),
      store_(store),
      record_key_(store, context.credential.keys.record),
      knowledge_(std::move(knowledge)) {}

const Seen& Ledger::read() {
  seen_ = record_key_.read();
  const auto inform = [&](const Record& record, StoreTime now) { return informed(record, knowledge_, now); };
  amended_ = !best_effort([&] { record_key_.update(seen_, inform); });
  if (amended_) {
    seen_.record = inform(seen_.record, seen_.now()).value_or(seen_.record);
  } else {
    knowledge_.newest_issued_at = {};  // from here on, the issuer's word counts
  }
  return seen_;
}

const Seen* Ledger::peek() {
  auto snapshot = store_.peek(record_key_.name());
  if (!snapshot || !best_effort([&] { seen_ = record_key_.decode(std::move(*snapshot)); })) return nullptr;
  return informed(seen_.record, knowledge_, seen_.now()) ? nullptr : &seen_;
}

void Ledger::keep_unsaved(Seen seen) {
  seen.snapshot.value.reset();
  unsaved_ = std::move(seen);
}

Seen Ledger::best_known() const {
  Seen best = unsaved_.value_or(seen_);
  if (amended_) best.snapshot.value.reset();
  return best;
}

void Ledger::note(Event event) {
  event.host = context_.host;
  event.trace = context_.log.trace();
  best_effort([&] {
    const store::RecordKey<History> record_key(store_, context_.credential.keys.history);
    auto seen = record_key.read();
    event.at = seen.now();
    record_key.update(seen, [&](History history, StoreTime) {
      if (history.events.size() >= History::max_events) history.events.erase(history.events.begin());
      history.events.push_back(event);
      return history;
    });
  });
}

lock::Lock Ledger::lock_for(const store::LockKeys& keys, std::string description) {
  lock::Claim claim{.holder = {.owner = context_.system.random_id(),
                               .host = context_.host,
                               .pid = context_.pid,
                               .user = "wxtoken",
                               .description = std::move(description),
                               .automatic = true},
                    .ttl = context_.rules().request_timeout + 2s};
  // The announcement of a replacing request is confirmed, and safety rests on that rather than on this lock.
  return {store_, context_.system, keys, std::move(claim), store::Durability::relaxed};
}

void Ledger::nap(Millis limit) {
  constexpr Millis longest = 100ms;
  context_.system.sleep(std::min(nap_, limit));
  nap_ = std::min(nap_ * 2, longest);
}

}  // namespace wxtoken::token
