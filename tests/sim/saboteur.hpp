#pragma once

#include "sim/links.hpp"

namespace wxtoken::sim {

/// Stands between a process and Redis, and carries out the run's Sabotage, if it has one.
class Saboteur final : public Link {
 public:
  explicit Saboteur(Process& process, LocalTime retry_until = LocalTime::max())
      : Link(process), redis_(process, retry_until) {}

  store::Snapshot read(const std::string& key) override { return with_own_announcement(key, redis_.read(key)); }
  store::Snapshot swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                       Millis keep, store::Durability durability) override;
  std::optional<store::Snapshot> peek(const std::string& key) override { return redis_.peek(key); }

 private:
  [[nodiscard]] store::Snapshot with_own_announcement(const std::string& key, store::Snapshot snapshot) const;

  RedisLink redis_;
  std::optional<std::string> announcement_;  // which only this process sees
  std::optional<std::string> beneath_;       // as long as Redis holds this
};

}  // namespace wxtoken::sim
