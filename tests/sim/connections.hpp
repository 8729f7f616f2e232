#pragma once

#include "sim/saboteur.hpp"

namespace wxtoken::sim {

/// All that the program is given by its host. It has one thread.
class Connections final : public token::Connections {
 public:
  Connections(Process& process, Request::Sender sender)
      : process_(process),
        sender_(sender),
        identity_{.host = process.host.name, .strategy = process.host.strategy, .has_redis = true} {}

  [[nodiscard]] const token::Process& process() const override { return identity_; }
  System& system() override { return process_; }
  store::Store& database(std::optional<std::int64_t> /*db*/) override { return redis_; }
  store::Store& other_redis(const std::string& /*name*/, std::optional<std::int64_t> /*db*/) override {
    throw std::logic_error("the simulation has one Redis");
  }
  std::unique_ptr<store::Store> open_shared(LocalTime retry_until) override {
    return std::make_unique<Saboteur>(process_, retry_until);
  }
  store::Store* copies() override { return identity_.strategy == token::Strategy::fail ? nullptr : &disk_; }
  store::Breaker* breaker() override { return &breaker_; }
  store::Store& secret_files() override { return disk_; }
  std::unique_ptr<issuer::Issuer> issuer_of(const token::Credential& credential) override {
    return std::make_unique<IssuerLink>(process_, sender_, credential.parent != nullptr);
  }
  void in_parallel(std::size_t /*threads*/, const std::function<void(token::Connections&)>& work) override {
    work(*this);
  }

 private:
  Process& process_;
  Request::Sender sender_;
  token::Process identity_;
  Saboteur redis_{process_};
  DiskLink disk_{process_};
  store::Breaker breaker_{disk_, process_, "redis", {}};
};

}  // namespace wxtoken::sim
