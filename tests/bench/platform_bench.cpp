#include <filesystem>
#include <stdexcept>

#include "bench.hpp"
#include "support/fake_platform.hpp"
#include "support/web_server.hpp"

namespace wxtoken::test {
namespace {

// A platform behind nginx, with an issuer at 50 ms.
class Platform {
 public:
  explicit Platform(int merchants) {
    for (int i = 0; i < merchants; ++i) wechat_.enrol("wx" + std::to_string(1'000'000'000'000'000 + i));
    issuer_.delay(50ms);
  }

  [[nodiscard]] const Host& host() const { return host_; }
  FakePlatform& wechat() { return wechat_; }

  // Leaves nothing but a verify ticket.
  void forget() {
    redis_.command({"FLUSHALL"});
    std::filesystem::remove_all(host_.state_dir());
    send(sign_push(wechat_.new_ticket()));
  }

  void send(const SignedPush& push) const {
    const HttpReply reply = web_.send({.method = "POST", .target = "/push/platform?" + push.query, .body = push.body});
    if (reply.body != "success") throw std::runtime_error("a push failed: " + web_.cgi_log());
  }

 private:
  FakeIssuer issuer_{real_tokens()};
  FakePlatform wechat_{issuer_};
  RedisServer redis_;
  Host host_{"cron", {redis_.config(), issuer_.app(), wechat_.app()}};
  WebServer web_{host_};
};

void bench_platform() {
  Platform small(1000);
  Platform large(10'000);
  const Strings tick{"refresh", "platform"};
  race("A cold `refresh`, list included, issuer at 50 ms", 1,
       {{"1,000 merchants", wxtoken(small.host(), tick), [&] { small.forget(); }},
        {"10,000 merchants", wxtoken(large.host(), tick), [&] { large.forget(); }}});
  large.forget();
  weigh("a cold `refresh` of 10,000 merchants", large.host().command(tick));
  weigh("an idle `refresh` of 10,000 merchants", large.host().command(tick));
  race("With 10,000 merchants", 3,
       {{"an idle `refresh`", wxtoken(large.host(), tick)},
        {"`status`", wxtoken(large.host(), {"status", "platform"})}});

  static_cast<void>(large.host().token({"shop"}));
  race("A warm `get`, with 10,000 merchants", 1000,
       {{"of a plain app", wxtoken(large.host(), {"get", "shop"})},
        {"of a merchant", wxtoken(large.host(), {"get", "platform/wx1000000000005000"})}});

  SignedPush push;
  int serial = 0;
  const auto merchant = [&] { return "wx" + std::to_string(1'000'000'000'000'000 + serial++); };
  const auto send = [&] { large.send(push); };
  race("A push through nginx, with 10,000 merchants", 51,
       {{"a verify ticket", send, [&] { push = sign_push(large.wechat().new_ticket()); }},
        {"an authorisation", send, [&] { push = sign_push(large.wechat().authorize(merchant())); }},
        {"a merchant leaves", send, [&] { push = sign_push(large.wechat().leave(merchant())); }}});
}

const Benchmark benchmark("platform", bench_platform);

}  // namespace
}  // namespace wxtoken::test
