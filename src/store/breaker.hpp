#pragma once

#include "base/system.hpp"
#include "store/record_key.hpp"

namespace wxtoken::store {

struct BreakerOptions {
  std::int64_t failures = 2;  // in a row, before Redis is skipped
  Millis retry_after = 5s;
};

// A circuit breaker that all processes of a host share through the local store, so that an outage does not cost each of
// them a timeout. It never throws: without a usable local store it lets everyone through.
class Breaker {
 public:
  // `server` tells Redis deployments apart.
  Breaker(Store& local, System& system, std::string_view server, BreakerOptions options);

  // The last failure, if this caller should skip Redis. Every `retry_after`, one caller is let through.
  std::optional<std::string> blocks();

  void note_success();
  void note_failure(const std::string& reason);

 private:
  struct State {
    static constexpr std::string_view kind = "breaker";

    std::int64_t failures = 0;
    StoreTime tried_at;
    std::string tried_by;  // makes each claim of a retry differ from the others
    std::string reason;
    Json unknown;

    static void fields(auto& self, auto&& field) {
      field("failures", self.failures);
      field("tried_at", self.tried_at);
      field("tried_by", self.tried_by);
      field("reason", self.reason);
    }
    [[nodiscard]] Millis keep(StoreTime /*now*/) const { return failures > 0 ? Millis{24h} : 1ms; }
  };

  template <class Change>
  void update(const Change& change);

  System& system_;
  RecordKey<State> record_key_;
  BreakerOptions options_;
};

}  // namespace wxtoken::store
