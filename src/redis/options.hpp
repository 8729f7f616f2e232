#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/secret.hpp"
#include "base/time.hpp"
#include "net/tls.hpp"

namespace wxtoken::redis {

constexpr std::int64_t max_db = 65535;

struct Login {
  std::string username;
  SecretSource password;
};

struct Options {
  enum class Shape { single, sentinel, cluster };

  Shape shape = Shape::single;
  std::vector<net::Address> addresses;  // the server, the Sentinels, or the Cluster's seeds
  std::string master;                   // the name that the Sentinels know
  Login login;
  Login sentinel_login;
  bool sentinels_may_share_login = false;  // a URL has one login, and clients differ on whom it is for
  std::int64_t db = 0;
  std::optional<net::TlsClient> tls;
  Millis timeout = 1s;  // to connect, and for each reply
  std::int64_t retries = 2;
  Millis retry_interval = 100ms;
  bool read_from_replica = false;
  std::optional<std::int64_t> wait_replicas;  // unset: one under Sentinel or Cluster, while one is connected

  static Options defaults_for(Shape shape);

  [[nodiscard]] std::uint16_t default_port() const { return shape == Shape::sentinel ? 26379 : 6379; }
  // Names the deployment for people, without credentials.
  [[nodiscard]] std::string describe() const;
};

}  // namespace wxtoken::redis
