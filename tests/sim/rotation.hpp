#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace wxtoken::sim {

/// An issuer's refresh tokens, each of which works once: a second use revokes the grant. It also keeps the facts by
/// which the referee judges such a loss. All times are the scheduler's.
class Rotation {
 public:
  struct Use {
    Millis announced_at{};
    bool had_access_token = false;  // its sender knew of one that still worked
  };
  struct Spent {
    Use use;
    std::string successor;
  };
  struct Tick {
    std::string host;
    Millis began{};
    Millis ended{};
  };

  /// Begins a new grant, and returns its first token.
  std::string authorize() {
    revoked_ = false;
    return current_ = "R" + std::to_string(++minted_) + ";";
  }

  /// The next token. Nothing if this one is refused.
  std::optional<std::string> spend(const std::string& token, const Use& use) {
    if (revoked_ || token != current_) {
      revoked_ = revoked_ || (spent_.contains(token) && grant_of_.at(token) == grants());
      return std::nullopt;
    }
    grant_of_[token] = grants();
    current_ = "R" + std::to_string(++minted_) + ";";
    ++rotations_;
    return spent_.emplace(token, Spent{use, current_}).first->second.successor;
  }

  [[nodiscard]] bool is_revoked() const { return revoked_; }
  [[nodiscard]] const Spent& first_use_of(const std::string& token) const { return spent_.at(token); }

  /// By token and then by host: when it first reached that disk.
  std::map<std::string, std::map<std::string, Millis>> on_disk;
  /// Those that reached the store.
  std::vector<Tick> ticks;

 private:
  [[nodiscard]] int grants() const { return minted_ - rotations_; }

  std::string current_;
  std::map<std::string, Spent> spent_;
  std::map<std::string, int> grant_of_;
  int minted_ = 0;
  int rotations_ = 0;
  bool revoked_ = false;
};

}  // namespace wxtoken::sim
