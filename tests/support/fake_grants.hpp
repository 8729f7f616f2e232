#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "support/host.hpp"
#include "support/http_server.hpp"
#include "support/socket.hpp"

namespace wxtoken::test {

struct GrantOptions {
  std::chrono::seconds lifetime = 1h;  ///< Of an access token.
  bool rotates = true;                 ///< Otherwise a reply has no refresh token, and the first one lasts.
  bool forgives = false;               ///< A refresh token may be used again until its successor is.
};

/// An issuer on a loopback port that accepts each refresh token once, and revokes the grant at a second use.
class FakeGrants {
 public:
  using Edit = std::function<void(HttpReply&)>;

  explicit FakeGrants(GrantOptions options = {});
  FakeGrants(const FakeGrants&) = delete;
  FakeGrants& operator=(const FakeGrants&) = delete;
  ~FakeGrants() { release(); }

  [[nodiscard]] int port() const { return port_; }
  /// An `oauth2` app that leads here, or to a relay on `port`. With an empty secret the host only reads.
  [[nodiscard]] std::string app(const std::string& name = "books", const std::string& secret = "s3cret",
                                int port = 0) const;
  /// An `http` app called books, in a dialect with JSON both ways. `pointers` say where its tokens are.
  [[nodiscard]] std::string http_app(
      const std::string& pointers = "token_at = '/data/token'\nrefresh_token_at = '/data/renewal'") const;

  /// Makes a new grant, and returns its first refresh token.
  std::string log_in();
  /// The same, and gives it to `wxtoken authorize`, which must succeed silently.
  std::string authorize(const Host& host, const std::string& app = "books");
  void revoke_all();

  /// The next request is carried out, and its reply is changed.
  void edit_next_reply(Edit edit);
  /// The next request is not carried out, and gets this reply.
  void answer_next_with(HttpReply reply);
  /// Carries out requests, and keeps the replies waiting until `release`.
  void hold();
  void release();

  [[nodiscard]] std::vector<HttpRequest> requests() const;
  [[nodiscard]] int uses() const;
  /// How often a refresh token came that had been accepted before.
  [[nodiscard]] int reuses() const;
  /// All that it has issued, the newest last.
  [[nodiscard]] Strings refresh_tokens() const;
  /// The first refresh token of the grant that this access token is from, or "" if it is unknown or revoked.
  [[nodiscard]] std::string grant_of(const std::string& access_token) const;

 private:
  struct Grant {
    Strings refresh_tokens;
    bool revoked = false;
  };

  HttpReply serve(const HttpRequest& request);
  HttpReply exchange(const std::string& refresh_token, bool is_oauth2);
  std::string new_refresh_token();

  GrantOptions options_;
  int port_ = free_port();
  mutable std::mutex mutex_;
  std::condition_variable released_;
  std::deque<Grant> grants_;
  std::map<std::string, const Grant*> access_tokens_;
  Strings refresh_tokens_;
  std::vector<HttpRequest> requests_;
  std::deque<Edit> edits_;
  std::deque<HttpReply> answers_;
  int reuses_ = 0;
  bool holds_ = false;
  HttpServer server_;  // Last, because its threads use the members above.
};

/// Runs `authorize APP -` with this refresh token on stdin.
Result pipe_in(const Host& host, const std::string& refresh_token, const std::string& app = "books");

/// An edit after which the connection ends before the reply's body.
inline void lose(HttpReply& reply) { reply.delivery = HttpReply::Delivery::dropped; }

/// The key of an app that makes each `refresh` renew its token.
inline constexpr const char* always_due = "renew_every = '1ms'\n";

}  // namespace wxtoken::test
