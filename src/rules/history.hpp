#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"

namespace wxtoken::rules {

struct Event {
  StoreTime at;
  std::string what;  // "renewed", "failed", "discarded", "dead" or "overwritten"
  std::string reason;
  std::string host;
  std::string user;  // who forced it
  std::string trace;
  Millis duration{};
  std::string fingerprint;
  std::string errcode;
  std::string message;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("at", self.at);
    field("event", self.what);
    field("reason", self.reason);
    field("host", self.host);
    field("user", self.user);
    field("trace", self.trace);
    field("duration", self.duration);
    field("fingerprint", self.fingerprint);
    field("errcode", self.errcode);
    field("message", self.message);
  }
};

// The latest events of one token, oldest first. It has a key of its own, so that `get` does not have to read it.
struct History {
  static constexpr std::string_view kind = "history";
  static constexpr std::size_t max_events = 50;

  std::vector<Event> events;
  Json unknown;

  static void fields(auto& self, auto&& field) { field("events", self.events); }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return std::chrono::days{30}; }
};

}  // namespace wxtoken::rules
