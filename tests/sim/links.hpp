#pragma once

#include "sim/process.hpp"

// A process's ways to the world, as the interfaces that the product runs on. This is where faults strike.
namespace wxtoken::sim {

/// The parts of a store that no fault concerns. Its doorbell rings at random, since wake-ups are only hints.
class Link : public store::Store {
 public:
  explicit Link(Process& process) : process_(process), world_(process.world) {}

  std::vector<std::string> list(const std::string& /*prefix*/) override { return {}; }
  std::unique_ptr<store::Doorbell> listen(const std::string& channel) override;
  void ring(const std::string& /*channel*/) override {}

 protected:
  [[nodiscard]] bool is_record(const std::string& key) const { return key.starts_with(world_.token_keys.record); }

  Process& process_;
  World& world_;
};

class RedisLink final : public Link {
 public:
  RedisLink(Process& process, LocalTime retry_until) : Link(process), retry_until_(retry_until) {}

  store::Snapshot read(const std::string& key) override;
  store::Snapshot swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                       Millis keep, store::Durability durability) override;
  std::optional<store::Snapshot> peek(const std::string& key) override;

 private:
  struct Reply {
    store::Snapshot snapshot;
    bool confirmed = true;
    bool lagging = false;
    Millis served_at{};
  };

  Reply call(const std::string& key, const std::function<Reply()>& command);

  LocalTime retry_until_;
};

/// The host's state directory.
class DiskLink final : public Link {
 public:
  using Link::Link;

  store::Snapshot read(const std::string& key) override;
  store::Snapshot swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                       Millis keep, store::Durability durability) override;

 private:
  store::Snapshot access(const std::string& key, const std::function<store::Snapshot()>& operation);
};

class IssuerLink final : public issuer::Issuer {
 public:
  IssuerLink(Process& process, Request::Sender sender, bool for_ticket)
      : process_(process), world_(process.world), sender_(sender), for_ticket_(for_ticket) {}

  void prepare() override {}
  std::string secret_digest() override { return "5ec2"; }
  issuer::Fetched fetch(const issuer::FetchOptions& options) override;
  issuer::Verdict probe(const Secret& token, Millis timeout) override;

 private:
  issuer::Fetched fetch_ticket(const issuer::FetchOptions& options);
  Process::Delivery send(Millis timeout, const std::function<void()>& serve);

  Process& process_;
  World& world_;
  Request::Sender sender_;
  bool for_ticket_;
};

}  // namespace wxtoken::sim
