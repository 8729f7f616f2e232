#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "support/tcp_server.hpp"

namespace wxtoken::test {

/// An unreliable network in front of a loopback server: point a host at `address()` instead of the server.
/// Every fault lasts until `restore`, or for its given number of times.
class Relay {
 public:
  explicit Relay(int server_port);

  [[nodiscard]] int port() const { return server_.port(); }
  [[nodiscard]] std::string address() const { return loopback(port()); }
  /// "SCHEME://127.0.0.1:PORT"
  [[nodiscard]] std::string url(const std::string& scheme) const { return scheme + "://" + address(); }

  /// Ends the open connections. New ones work.
  void cut() { server_.disconnect_all(); }
  /// Ends the open connections and refuses new ones, like a server that is down.
  void refuse() { server_.stop(); }
  /// Accepts connections but passes nothing, like a partition. Bytes wait for `restore`, or die with their client.
  void blackhole();
  /// Adds this much latency in each direction.
  void delay(std::chrono::milliseconds one_way);

  // These four act on the next requests that contain `text`. Each replaces the one before.

  /// The server never sees the request, and the connection ends.
  void drop_request(const std::string& text, int times = 1) { arm({text, Action::drop_request, times}); }
  /// The server carries the request out, but the connection ends in place of the reply.
  void drop_reply_to(const std::string& text, int times = 1) { arm({text, Action::drop_reply, times}); }
  /// The request waits for `restore`, or dies with its client. Other connections carry on.
  void stall_request(const std::string& text, int times = 1) { arm({text, Action::stall_request, times}); }
  /// The server carries the request out, and the reply waits likewise.
  void stall_reply_to(const std::string& text, int times = 1) { arm({text, Action::stall_reply, times}); }

  /// Ends every fault.
  void restore();

  /// How many requests or replies have been dropped or stalled for their text.
  [[nodiscard]] int caught() const;
  [[nodiscard]] int connections() const { return server_.connections(); }
  /// How often a reply has followed a request. A pipeline counts once.
  [[nodiscard]] int round_trips() const { return round_trips_; }
  /// All that clients have sent so far.
  [[nodiscard]] std::string sent() const;

 private:
  enum class Action : unsigned char { pass, drop_request, drop_reply, stall_request, stall_reply };
  struct Trap {
    std::string text;
    Action action = Action::pass;
    int times = 0;
  };

  void arm(Trap trap);
  void serve(const Descriptor& client);
  Action inspect(const std::string& request);
  bool admit(const Descriptor& client, bool drop, bool stall);

  int server_port_;
  mutable std::mutex mutex_;
  bool blackholed_ = false;
  std::chrono::milliseconds delay_{};
  Trap trap_;
  int restores_ = 0;
  int caught_ = 0;
  std::atomic<int> round_trips_ = 0;
  std::string sent_;
  TcpServer server_;  // Last, because its threads use the members above.
};

}  // namespace wxtoken::test
