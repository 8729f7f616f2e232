#pragma once

#include <atomic>
#include <chrono>
#include <string>

#include "support/descriptor.hpp"
#include "support/thread_group.hpp"

namespace wxtoken::test {

struct NameServerOptions {
  /// It says that names which end so are at 127.0.0.1, and that no other exists.
  std::string zone = "test";
  bool silent = false;
  std::chrono::milliseconds delay{};
};

/// DNS on port 53 of a loopback address, such as "127.0.0.2" or "::1". Needs `enter_private_network`.
class NameServer {
 public:
  explicit NameServer(const std::string& ip, NameServerOptions options = {});
  NameServer(const NameServer&) = delete;
  NameServer& operator=(const NameServer&) = delete;
  ~NameServer();

  [[nodiscard]] int queries() const { return queries_; }

 private:
  void serve();

  NameServerOptions options_;
  Descriptor socket_;
  std::atomic<int> queries_ = 0;
  ThreadGroup thread_;  // Last, because it uses the members above.
};

}  // namespace wxtoken::test
