#include "store/breaker.hpp"

namespace wxtoken::store {

Breaker::Breaker(Store& local, System& system, std::string_view server, BreakerOptions options)
    : system_(system), record_key_(local, "breaker:" + std::string(server)), options_(options) {}

template <class Change>
void Breaker::update(const Change& change) {
  best_effort([&] {
    auto seen = record_key_.read();
    record_key_.update(seen, change);
  });
}

std::optional<std::string> Breaker::blocks() {
  std::optional<std::string> reason;
  update([&](State state, StoreTime now) -> std::optional<State> {
    if (state.failures < options_.failures) return std::nullopt;
    if (now >= state.tried_at && now < state.tried_at + options_.retry_after) {
      reason = state.reason;
      return std::nullopt;
    }
    state.tried_at = now;
    state.tried_by = system_.random_id();
    return state;
  });
  return reason;
}

void Breaker::note_success() {
  update([](const State& state, StoreTime) { return state.failures > 0 ? std::optional{State{}} : std::nullopt; });
}

void Breaker::note_failure(const std::string& reason) {
  update([&](State state, StoreTime now) {
    ++state.failures;
    state.tried_at = now;
    state.reason = reason;
    return state;
  });
}

}  // namespace wxtoken::store
