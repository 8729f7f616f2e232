// WeChat's side of a third-party platform, on top of a FakeIssuer. It adds these POSTs under /cgi-bin/component/:
//
//   token           api_component_token
//   probe           api_create_preauthcode
//   merchant_token  api_authorizer_token
//   code            api_query_auth
//   list            api_get_authorizer_list
//   api             api_start_push_ticket
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "support/fake_issuer.hpp"

namespace wxtoken::test {

inline constexpr const char* platform_appid = "wx5823bf96d3bd56c7";
inline constexpr const char* push_token = "QDG6eKpushtoken";
inline constexpr const char* aes_key = "jWmYm7qr5nMoAUwZRjGtBxmz3KA1tkAj3ykkR6q2B2C";

struct SignedPush {
  std::string query;
  std::string body;
};

struct PushSender {
  std::string token = push_token;
  std::string key = aes_key;
  std::string receiver = platform_appid;
};

/// Encrypts and signs a message with the `openssl` program, which shares no code with wxtoken's own reader.
SignedPush sign_push(const std::string& message, const PushSender& sender = {});

/// The XML of an event that happened `age` ago.
std::string event_xml(const std::string& type, const std::map<std::string, std::string>& fields,
                      std::chrono::seconds age = {});

/// Where WeChat's behaviour is not known there is a switch, to test both ways.
struct PlatformRules {
  std::string name = "platform";
  std::string appid = platform_appid;
  /// The only name under which the platform's token is accepted.
  std::string token_parameter = "component_access_token";
  bool codes_are_single_use = true;
  /// For the refresh token of a merchant that has left.
  int errcode_after_leaving = 61003;
  std::size_t page_size = 500;
  /// Counted in the total, but on no page.
  std::set<std::string> missed_by_list;
};

class FakePlatform {
 public:
  explicit FakePlatform(FakeIssuer& issuer, PlatformRules rules = {});

  /// An [apps.platform] section that leads here.
  [[nodiscard]] std::string app() const;
  /// The same for a host that has no secrets.
  [[nodiscard]] std::string reader_app() const;
  /// The same for a host that only receives pushes.
  [[nodiscard]] std::string gateway_app() const;

  // Each of these returns the XML that WeChat would push about it.

  std::string new_ticket(std::chrono::seconds age = {});
  /// Also for a merchant that changes its permissions, which gives it another refresh token.
  std::string authorize(const std::string& merchant, std::chrono::seconds age = {});
  std::string leave(const std::string& merchant, std::chrono::seconds age = {});

  /// A merchant that authorised a day ago, and whose code another program has exchanged. For one that is there
  /// already, this changes its refresh token.
  void enrol(const std::string& merchant);
  void change_rules(const std::function<void(PlatformRules&)>& change);

  [[nodiscard]] std::string latest_ticket() const;
  [[nodiscard]] std::string latest_code() const;
  /// Every verify ticket, code and refresh token so far.
  [[nodiscard]] Strings secrets() const;

 private:
  struct Merchant {
    std::string refresh_token;
    std::int64_t authorized_at = 0;
    bool exchanged = false;  ///< Until then the list shows no refresh token.
  };

  void serve(const std::string& name, Call call, HttpReply (FakePlatform::*answer)(const HttpRequest&));
  std::string new_secret(const std::string& kind);
  /// Without a `secret`, it takes the right one.
  Grant new_token(const std::string& appid, const std::optional<std::string>& secret = std::nullopt);
  int check_token(const HttpRequest& request);

  HttpReply component_token(const HttpRequest& request);
  HttpReply pre_auth_code(const HttpRequest& request);
  HttpReply merchant_token(const HttpRequest& request);
  HttpReply exchange(const HttpRequest& request);
  HttpReply list(const HttpRequest& request);
  HttpReply token_reply(const std::string& merchant, const std::string& before, const std::string& after);

  FakeIssuer* issuer_;
  mutable std::mutex mutex_;
  PlatformRules rules_;
  Strings secrets_;
  Strings tickets_;
  std::string latest_code_;
  std::set<std::string> component_tokens_;
  std::map<std::string, std::string> codes_;  // and their merchants
  std::map<std::string, Merchant> merchants_;
};

}  // namespace wxtoken::test
