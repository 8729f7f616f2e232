#pragma once

#include "config/config.hpp"
#include "platform/records.hpp"
#include "token/vault.hpp"

namespace wxtoken::platform {

// One platform's records, for one thread. The inbox and the rosters are in vaults. The progress and a public roster
// are in the shared store, with a copy on each host.
//
// The merchants are spread over many rosters, so that one merchant's news rewrites little, and no file grows large.
class Registry {
 public:
  enum class Reach {
    shared,     // a call throws Outage if the shared store is down
    this_host,  // only this host's files are used
  };

  Registry(token::Connections& connections, const config::Config& config, const config::App& app, Reach reach);

  [[nodiscard]] token::Connections& connections() const { return connections_; }
  [[nodiscard]] const config::Config& config() const { return config_; }
  [[nodiscard]] const config::App& app() const { return app_; }
  // Null while only this host's files are used.
  [[nodiscard]] store::Store* shared() const { return shared_.get(); }

  // These work on any host, and write nothing. The merchants come without refresh tokens.
  [[nodiscard]] Merchant find(const std::string& appid) const;
  [[nodiscard]] Roster roster() const;
  [[nodiscard]] Progress progress() const;
  // Brings this host's copies of those up to date. Returns the roster.
  [[nodiscard]] Roster update_copies() const;

  // The rest is for a host that has the secret, or receives pushes.

  [[nodiscard]] token::Vault<Inbox> inbox() const;
  [[nodiscard]] token::Vault<Roster> vault_of(const std::string& appid) const;
  void add(const std::vector<Merchant>& news) const;
  // These two write to Redis alone, so they never wait for state_dir.
  void add_to_redis(const Inbox& news) const;
  void add_to_redis(const Merchant& news) const;
  // Brings the disk, the store and the public records up to date with each other. Returns all merchants that can be
  // read, even after a failure, which goes to `failure`.
  [[nodiscard]] Roster sync(std::optional<Error>& failure) const;
  // Only takes to the store what this host's disk has, so that a host without the secret is given no refresh token.
  void pass_on() const;
  void note_ticket(StoreTime made) const;

  // Applies `change(progress, now)` as RecordKey::update does, and returns the result. It needs the shared store.
  template <class Change>
  Progress update_progress(const Change& change) const {  // NOLINT(modernize-use-nodiscard): it writes
    const store::RecordKey<Progress> key(*shared_, public_key("progress"));
    auto seen = key.read();
    key.update(seen, change);
    return seen.record;
  }

 private:
  [[nodiscard]] std::string public_key(const std::string& part) const;
  [[nodiscard]] std::string secret_key(const std::string& part) const;
  [[nodiscard]] token::Vault<Roster> vault(const std::string& part) const;
  // Of these parts of the roster, each as all that this host may read makes it.
  [[nodiscard]] std::vector<Roster> read_public(const std::vector<std::string>& parts) const;
  void write_public(store::Store& store, const std::string& part, const Roster& roster) const;
  void note_ticket_in(store::Store& store, StoreTime made) const;

  token::Connections& connections_;
  const config::Config& config_;
  const config::App& app_;
  std::string identity_;
  std::unique_ptr<store::Store> shared_;
};

// Runs `work(registry)` on the shared store, or again on this host's files if that is down.
template <class Work>
auto with_registry(token::Connections& connections, const config::Config& config, const config::App& app,
                   const Work& work) {
  try {
    return work(Registry(connections, config, app, Registry::Reach::shared));
  } catch (const Outage&) {
    return work(Registry(connections, config, app, Registry::Reach::this_host));
  }
}

// Whether this host can load the app's secret.
bool has_secret(const config::App& app);

}  // namespace wxtoken::platform
