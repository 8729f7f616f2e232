#pragma once

#include <memory>
#include <string>

#include "net/stream.hpp"

namespace wxtoken::net {

struct TlsOptions {
  std::string ca_file;  // empty: the system's trust store
  std::string cert_file;
  std::string key_file;
  std::string server_name;  // empty: the host that is dialled
};

// Makes TLS streams. Copies share the loaded certificates, and are safe on any thread.
class TlsClient {
 public:
  explicit TlsClient(TlsOptions options);

  // Loads OpenSSL and our own certificate, once, so that this need not count against a deadline.
  void prepare() const;

  // Shakes hands, and verifies the server's chain and name. A certificate that either side refuses is Exit::config.
  [[nodiscard]] std::unique_ptr<Stream> connect(Fd socket, const std::string& host, LocalTime deadline) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace wxtoken::net
