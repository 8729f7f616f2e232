#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/secret.hpp"
#include "store/store.hpp"

namespace wxtoken::sink {

// Two ends that are no further apart count as the same.
constexpr Millis ttl_tolerance = 1s;

// A token or ticket that is certain, and so is published, or that is dead, and so is taken back.
struct Item {
  Secret value;
  bool is_ticket = false;
  bool is_dead = false;
  Millis lifetime{};
  StoreTime expires_at;
  StoreTime good_until;  // sooner, if a fetch may have replaced it
  StoreTime now;
  LocalTime local_now;   // the same instant
  std::string previous;  // the fingerprint of the one before it

  // `good_until` on this host's clock.
  [[nodiscard]] LocalTime local_end() const { return local_now + (good_until - now); }
  // Whether the TTL of something that was read on another clock runs out at the same time.
  [[nodiscard]] bool ends_with(const store::Snapshot& held) const {
    return held.ttl && std::chrono::abs(held.asked + *held.ttl - local_end()) <= ttl_tolerance;
  }
};

// How an SDK writes a token into its cache.
struct Format {
  std::string_view name;
  std::string (*encode)(const Item& item);
  // The token in a value of this format, which is empty if the format carries none. Nothing for any other encoding.
  std::optional<Secret> (*decode)(std::string_view value);
};

// Null for an unknown name.
const Format* find_format(std::string_view name);
std::vector<std::string> format_names();

}  // namespace wxtoken::sink
