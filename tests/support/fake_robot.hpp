#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>

#include "support/http_server.hpp"
#include "support/socket.hpp"
#include "support/text.hpp"

namespace wxtoken::test {

/// The secret part of every robot's URL.
inline constexpr const char* robot_key = "693a91f6-7aoc-4bc4";

/// A group's robot on a loopback port. As the real one does, it refuses a body that is not in its format, is too long,
/// or lacks the keyword.
class FakeRobot {
 public:
  /// `format` is as in [[notify]].
  explicit FakeRobot(std::string format = "wecom");
  FakeRobot(const FakeRobot&) = delete;
  FakeRobot& operator=(const FakeRobot&) = delete;
  ~FakeRobot() { release(); }

  [[nodiscard]] std::string url() const { return "http://" + loopback(port_) + "/send?key=" + robot_key; }
  /// A [[notify]] section that leads here.
  [[nodiscard]] std::string config() const;

  /// The text of each message that it has accepted.
  [[nodiscard]] Strings texts() const;
  /// The start of each, up to the host's name: "wxtoken critical".
  [[nodiscard]] Strings states() const;
  /// The body of each request, whatever became of it.
  [[nodiscard]] Strings bodies() const;

  /// Refuses every message as this kind of robot does, quoting its own URL, or else with `reply`.
  void refuse(std::optional<HttpReply> reply = std::nullopt);
  void heal();
  /// Accepts messages, and keeps the replies waiting until `release`.
  void hold();
  void release();

 private:
  HttpReply serve(const HttpRequest& request);
  [[nodiscard]] HttpReply refusal() const;

  std::string format_;
  int port_ = free_port();
  mutable std::mutex mutex_;
  std::condition_variable released_;
  Strings texts_;
  Strings bodies_;
  std::optional<HttpReply> refusal_;
  bool holds_ = false;
  HttpServer server_;  // Last, because its threads use the members above.
};

}  // namespace wxtoken::test
