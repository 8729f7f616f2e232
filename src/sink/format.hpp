#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/secret.hpp"
#include "base/time.hpp"

namespace wxtoken::sink {

// A token or ticket that is certain, and so is published, or that is dead, and so is taken back.
struct Item {
  Secret value;
  bool is_ticket = false;
  bool is_dead = false;
  Millis lifetime{};
  StoreTime expires_at;
  StoreTime good_until;  // sooner, if a fetch may have replaced it
  StoreTime now;
  std::string previous;  // the fingerprint of the one before it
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
