#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "base/log.hpp"
#include "issuer/issuer.hpp"
#include "store/breaker.hpp"
#include "token/credential.hpp"

namespace wxtoken::token {

// What a host does while Redis is down.
enum class Strategy {
  fetch,  // serves its copy, and fetches where that replaces no token
  copy,   // serves its copy
  fail,   // keeps no copy
};

// How often a process has fetched each credential. Safe on any thread.
class FetchCounts {
 public:
  int add(const Credential& credential, int fetches) {
    const std::scoped_lock lock(mutex_);
    return counts_[credential.name] += fetches;
  }
  int of(const Credential& credential) { return add(credential, 0); }

 private:
  std::mutex mutex_;
  std::map<std::string, int> counts_;
};

// One run of the program. All its threads share this.
struct Process {
  std::string host;
  std::int64_t pid = 0;
  Log log;
  Strategy strategy = Strategy::fetch;
  bool has_redis = false;
  bool sharded = false;    // a part of the shared store can be down while the rest works
  std::string store_name;  // tells this Redis from any other
  std::string config_file;
  mutable FetchCounts fetches;
};

// One thread's ways to the world. The program's are in host/, and the simulation has its own.
class Connections : public sink::Stores {
 public:
  [[nodiscard]] virtual const Process& process() const = 0;
  virtual System& system() = 0;

  // Redis, or else the embedded store. It sits out a failover only until `retry_until`.
  virtual std::unique_ptr<store::Store> open_shared(LocalTime retry_until) = 0;
  // Both are null without Redis. The first is also null under Strategy::fail.
  virtual store::Store* copies() = 0;
  virtual store::Breaker* breaker() = 0;
  // This host's files for what cannot be fetched again.
  virtual store::Store& secret_files() = 0;

  virtual std::unique_ptr<issuer::Issuer> issuer_of(const Credential& credential) = 0;

  // Runs `work` on this thread and on as many more as it can, up to `threads` in all. Each has connections of its own.
  virtual void in_parallel(std::size_t threads, const std::function<void(Connections&)>& work) = 0;
};

}  // namespace wxtoken::token
