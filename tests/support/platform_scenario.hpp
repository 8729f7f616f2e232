// redis_scenario.hpp, and all that a scenario about a third-party platform needs.
#pragma once

#include "support/fake_platform.hpp"
#include "support/redis_scenario.hpp"
#include "support/web_server.hpp"

namespace wxtoken::test {

inline WebRequest push_request(const SignedPush& push, const std::string& app = "platform") {
  return {.method = "POST", .target = "/push/" + app + "?" + push.query, .body = push.body};
}

/// Hands a push to `wxtoken cgi` on this host.
inline HttpReply deliver(const Host& host, const SignedPush& push) {
  return parse_response(run_cgi(host, push_request(push)).out);
}

/// Signs and delivers an event, which must be accepted.
inline void push(const Host& host, const std::string& xml) { REQUIRE(deliver(host, sign_push(xml)).body == "success"); }

/// A platform that has had its first verify ticket, with one host that has the secrets and one that has none.
struct PlatformFleet {
  explicit PlatformFleet(PlatformRules rules = {}, const std::string& app_keys = "", IssuerRules issuer_rules = {})
      : issuer(std::move(issuer_rules)),
        wechat(issuer, std::move(rules)),
        cron("cron", {redis.config(), wechat.app() + app_keys}),
        web("web", {redis.config(), wechat.reader_app()}) {
    push(cron, wechat.new_ticket());
  }

  /// Enrols these merchants, and has a tick fetch their tokens.
  void start_with(const Strings& merchants) {
    for (const std::string& merchant : merchants) wechat.enrol(merchant);
    REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  }

  /// Where Redis holds a merchant's token.
  static std::string token_key(const std::string& merchant) {
    return std::string("wxtoken:token:wechat-platform:") + platform_appid + "/" + merchant;
  }

  /// Changes the record of a merchant's token, so that the next tick or `get` must fetch another.
  void mark_dead(const std::string& merchant) {
    const Json record(redis.command({"GET", token_key(merchant)}));
    const std::string fingerprint = output_of({"sha256sum"}, {.input = record.text("/value")}).substr(0, 12);
    redis.command({"SET", token_key(merchant), record.with("/dead", quote(fingerprint)), "KEEPTTL"});
  }

  /// The same, so that the token looks `age` older.
  void age_token(const std::string& merchant, std::chrono::milliseconds age) {
    std::string record = redis.command({"GET", token_key(merchant)});
    for (const char* time : {"/issued_at", "/asked_at", "/expires_at", "/ends_by"}) {
      record = Json(record).with(time, std::to_string(Json(record).number(time) - age.count()));
    }
    redis.command({"SET", token_key(merchant), record, "KEEPTTL"});
  }

  /// Whether `get` on the host without secrets gives a token of this merchant that works.
  [[nodiscard]] bool serves(const std::string& merchant) const {
    return issuer.alive(web.token({"platform/" + merchant}));
  }

  FakeIssuer issuer;
  FakePlatform wechat;
  RedisServer redis;
  Host cron;
  Host web;
};

}  // namespace wxtoken::test
