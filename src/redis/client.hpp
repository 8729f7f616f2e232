#pragma once

#include <map>
#include <span>

#include "base/error.hpp"
#include "redis/connection.hpp"
#include "redis/sentinel.hpp"

namespace wxtoken::redis {

// A command on one key. It may be sent more than once, so it must be safe to repeat.
struct Request {
  std::string key;
  Command command;
};

// Takes commands to whichever server owns their key, across redirects, dropped connections and failovers.
// For one thread.
class Client {
 public:
  explicit Client(Options options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // One reply for each request. An error reply about one key is returned; a passing one is retried, then thrown as
  // Outage. From `retry_until` on it does not sit out a failover or a restart: its caller has something better to do.
  std::vector<Reply> run(std::span<const Request> requests, LocalTime retry_until);
  // One request, whose error reply is thrown.
  Reply call(const Request& request, LocalTime retry_until = LocalTime::max());

  // A deposed primary takes writes for some seconds more. This leaves it as soon as the Sentinels have.
  void follow_sentinels();

  // The server that gave the last reply.
  [[nodiscard]] const net::Address& last_used() const { return last_used_; }
  // Runs `talk` once on the connection to it, as WAIT needs: that counts only its own connection's writes.
  template <class Talk>
  auto on_last_connection(const Talk& talk) {
    try {
      return talk(connection(last_used_));
    } catch (const Outage&) {
      forget_routes();
      throw;
    }
  }

  // The addresses of the primaries, and of a Cluster's replicas too if asked.
  std::vector<net::Address> nodes(bool with_replicas);
  Connection connect_to_replica() { return sentinels_.connect_to_replica(); }

  [[nodiscard]] const Options& options() const { return options_; }

 private:
  struct Batch;

  void exchange(Batch& batch);
  void exchange_with(const net::Address& node, const std::vector<std::size_t>& indices, Batch& batch);
  const net::Address& home();
  Connection& connection(const net::Address& node);
  void forget_routes();

  Options options_;
  Sentinels sentinels_{options_};
  std::size_t seed_ = 0;
  std::optional<net::Address> home_;  // gets every key that has no known owner
  LocalTime home_found_at_;
  net::Address last_used_;
  std::map<std::string, net::Address> owners_;  // learnt from MOVED, so no slot is ever computed
  std::map<net::Address, Connection> connections_;
};

}  // namespace wxtoken::redis
