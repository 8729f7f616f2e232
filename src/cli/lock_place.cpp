#include "cli/lock_place.hpp"

#include <fmt/core.h>

#include "base/system.hpp"
#include "platform/catalog.hpp"
#include "token/credential_state.hpp"

namespace wxtoken::cli {
namespace {

// Redis's prefix has no say in state_dir, so a local lock is the same with and without a config.
std::string prefix_of(const config::Config& config, bool local) {
  return local ? config::Config{}.prefix : config.prefix;
}

store::LockKeys keys_for_name(const config::Config& config, const std::string& name, bool local) {
  if (const auto flaw = lock::name_flaw(name)) throw Error(Exit::usage, "the lock's name " + *flaw);
  return store::named_lock_keys(prefix_of(config, local), name);
}

store::LockKeys keys_for_app(host::Connections& connections, const token::CredentialPtr& token) {
  // Only the store can tell whether another app has claimed the usual keys.
  if (token->rules.request.empty()) return token->keys.renewal;
  return token::read_record_states(connections.shared(), {token}).front().keys().renewal;
}

// Locks never fall back. Without a config, nothing is assumed that would let two callers hold one lock at once.
store::Store& lock_store(host::Connections& connections, bool local) {
  const config::Config& config = connections.config();
  if (config.file.empty() && local && environment("WXTOKEN_STATE_DIR").value_or("").empty()) {
    throw Error(Exit::config,
                fmt::format("--local needs a directory that all users of the lock share, and there is no config file "
                            "to name one: set WXTOKEN_STATE_DIR (for this user alone, to {})",
                            config.state_dir));
  }
  if (config.file.empty() && !local && !config.redis) {
    throw Error(Exit::config,
                "no config file and no WXTOKEN_REDIS_URL, so other hosts could not see this lock: "
                "configure Redis, or pass --local and set WXTOKEN_STATE_DIR for a lock on this host alone");
  }
  return local ? connections.embedded() : connections.shared();
}

}  // namespace

LockPlace locate_lock(host::Connections& connections, const WhichLock& which, const Words& command) {
  const config::Config& config = connections.config();
  if (which.app) {
    return {connections.shared(), keys_for_app(connections, platform::named_tokens(connections).front()),
            fmt::format("the renewal lock of `{}`", *which.app)};
  }
  const std::string name = which.name ? *which.name : lock::name_for_command(command);
  store::LockKeys keys = keys_for_name(config, name, which.local);
  return {lock_store(connections, which.local), std::move(keys), fmt::format("the lock `{}`", name)};
}

LockList list_locks(host::Connections& connections, const Words& names, bool local,
                    std::string store::LockKeys::* which) {
  const config::Config& config = connections.config();
  store::Store& store = lock_store(connections, local);
  LockList list{.store = local ? store : connections.shared_without_retries()};
  for (const std::string& name : names) list.locks.push_back({name, keys_for_name(config, name, local)});
  if (names.empty()) {
    list.locks = status::find_locks(list.store, prefix_of(config, local), which);
    for (const token::CredentialPtr& credential : platform::catalog_of(connections)) {
      if (credential->name == credential->app)
        list.locks.push_back({"--app " + credential->app, keys_for_app(connections, credential)});
    }
  }
  return list;
}

}  // namespace wxtoken::cli
