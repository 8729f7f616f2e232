// Refusals and bad replies: the token survives, the message helps, and nobody hammers the issuer.

#include <list>

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

HttpReply grant(const std::string& token, const std::string& expires_in) {
  return {R"({"access_token":)" + token + R"(,"expires_in":)" + expires_in + "}"};
}

TEST_CASE("on each of three hosts, only a busy issuer is retried at once, and the stored token stays") {
  struct Case {
    int errcode;
    int status;
    int requests;
  };
  FakeIssuer issuer;
  const RedisServer redis;
  std::list<Host> hosts;
  for (const char* name : {"a", "b", "c"})
    hosts.emplace_back(name, Strings{redis.config(), http_config("2s"), issuer.app()});
  const std::string token = hosts.front().token();

  for (const Case error : {Case{45009, 77, 1}, {40164, 77, 1}, {40125, 77, 1}, {89503, 77, 1}, {-1, 69, 3}}) {
    issuer.heal();
    issuer.fail(Call::token, wechat_error(error.errcode));
    for (const Host& host : hosts) {
      const int before = issuer.fetches();
      CHECK(host.run({"refresh", "--now"}) == fails(error.status, {"shop", std::to_string(error.errcode), issuer_rid}));
      CHECK(issuer.fetches() - before == error.requests);
      CHECK(host.run({"get"}) == prints(token));
    }
  }
}

TEST_CASE("a refused address is named, in each form that WeChat has used") {
  FakeIssuer issuer;
  const Host host("cron", {issuer.app()});

  for (const char* errmsg : {
           "invalid ip 203.0.113.7, not in whitelist hint: [CznWNA09822974]",
           "invalid ip 203.0.113.7 ipv6 ::ffff:203.0.113.7, not in whitelist hint: [H.BDtZFFE-Q7bNKA] rid: "
           "5f283869-46321ea1-07d7260c",
           "invalid ip 203.0.113.7 ipv6 ::ffff:203.0.113.7, not in whitelist, rid: 69dfb1ed-7ed689cc-28c3c5a7",
       }) {
    issuer.fail(Call::token, error_reply(40164, errmsg), 1);
    CHECK(host.run({"refresh", "--now"}) == fails(77, {"40164", "203.0.113.7", "allow-list"}));
  }
}

TEST_CASE("an unknown errcode with a Chinese message of several lines is still one line") {
  FakeIssuer issuer;
  const Host host("cron", {http_config("2s"), issuer.app()});
  issuer.fail(Call::token, error_reply(99999, "系统错误\n请稍后再试\x1b[2J"));

  const Result result = host.run({"refresh"});

  CHECK(result == fails(result.status == 77 ? 77 : 69, {"99999", "系统错误"}));
  CHECK(result.err != containing("\x1b"));
}

TEST_CASE("a busy issuer is tried again within the same command") {
  FakeIssuer issuer;
  const Host host("web", {http_config("2s"), issuer.app()});
  issuer.fail(Call::token, wechat_error(-1), 2);

  CHECK(issuer.alive(host.token()));
  CHECK(issuer.fetches() == 3);
}

TEST_CASE("during a backoff the recorded error is repeated without a request, until refresh --now") {
  FakeIssuer issuer;
  const Host host("cron", {issuer.app()});
  issuer.fail(Call::token, wechat_error(40164), 1);

  for (const char* command : {"refresh", "refresh", "get"}) {
    CHECK(host.run({command}) == fails(77, {"40164", caller_ip, issuer_rid}));
  }
  CHECK(issuer.fetches() == 1);

  CHECK(host.run({"refresh", "--now"}) == exits(0));
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(host.run({"get"}) == prints(issuer.latest()));
}

TEST_CASE("a spent quota holds back the fleet, but a refused address only its own host") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host first("first", {redis.config(), issuer.app()});
  const Host second("second", {redis.config(), issuer.app()});

  SUBCASE("quota") {
    issuer.fail(Call::token, wechat_error(45009), 1);
    CHECK(first.run({"refresh"}) == fails(77, {"45009"}));
    CHECK(second.run({"refresh"}) == fails(77, {"45009"}));
    CHECK(issuer.fetches() == 1);
  }
  SUBCASE("address") {
    issuer.fail(Call::token, wechat_error(40164), 1);
    CHECK(first.run({"refresh"}) == fails(77, {"40164"}));
    CHECK(second.run({"refresh"}) == succeeds_silently());
    CHECK(first.run({"get"}) == prints(issuer.latest()));
  }
}

TEST_CASE("a corrected secret works at once") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app({.secret = "mistyped"})});
  REQUIRE(host.run({"refresh"}) == fails(77, {"40125", "secret"}));

  host.configure({issuer.app()});

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.issued() == 1);
}

TEST_CASE("no bad reply replaces a good token") {
  const std::vector<HttpReply> replies = {
      bad_gateway(),
      dropped_connection(),
      {""},
      {"null"},
      {"[]"},
      {R"({"access_token":"cut-off","expi)"},
      {R"({"errcode":0,"errmsg":"ok"})"},
      {R"({"errcode":-1,"access_token":"bad","expires_in":7200})"},
      {R"({"access_token":"bad","expires_in":7200})", 500},
      {std::string(100000, '[')},
      grant("null", "7200"),
      grant("12345", "7200"),
      grant(quote(""), "7200"),
      grant(quote("two words"), "7200"),
      grant(quote("two\nlines"), "7200"),
      grant(quote("令牌"), "7200"),
      grant(quote(std::string(16385, 'x')), "7200"),
      grant(quote("bad"), "0"),
      grant(quote("bad"), "-1"),
      grant(quote("bad"), "40000000"),
      grant(quote("bad"), "1e400"),
      grant(quote("bad"), quote("soon")),
  };
  struct Deployment {
    FakeIssuer issuer;
    Host host{"cron", {http_config("3s"), issuer.app()}};
    std::string token = host.token();
  };
  // Side by side, since each refresh pauses between its attempts.
  std::vector<Deployment> deployments(replies.size());
  std::vector<Process> refreshes;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    deployments[i].issuer.fail(Call::token, replies[i]);
    refreshes.push_back(deployments[i].host.start({"refresh", "--now"}));
  }

  for (std::size_t i = 0; i < replies.size(); ++i) {
    INFO("reply: ", replies[i].body.substr(0, 80));
    CHECK(refreshes[i].wait() == fails(69, {"shop"}));
    CHECK(deployments[i].host.run({"get"}) == prints(deployments[i].token));
  }
}

TEST_CASE("an unusual but valid reply is accepted") {
  std::string token = "a/b";
  HttpReply reply = grant(quote(token), "7200");
  SUBCASE("sent as text/plain") { reply.content_type = "text/plain"; }
  SUBCASE("with an escaped slash") { reply = grant(R"("a\/b")", "7200"); }
  SUBCASE("with errcode 0 and unknown members") { reply = grant(quote(token), R"(7200,"errcode":0,"new":{})"); }
  SUBCASE("with the longest token") {
    token = std::string(16384, 'x');
    reply = grant(quote(token), "7200");
  }
  FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis.config(), issuer.app()});
  issuer.fail(Call::token, reply, 1);

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(host.run({"get"}) == prints(token));
}

TEST_CASE("a failed forced refresh does not lift the backoff") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  issuer.fail(Call::token, wechat_error(89507));
  REQUIRE(host.run({"refresh"}) == fails(77));
  REQUIRE(host.run({"refresh", "--force"}) == fails(77));

  CHECK(host.run({"refresh"}) == fails(77, {"89507"}));

  CHECK(issuer.fetches() == 2);
  CHECK(host.run({"status", "--prometheus"}).out == containing(R"(failing_hosts{app="shop",kind="access_token"} 1)"));
}

TEST_CASE("a gateway's bare HTTP 429 holds back only its own host") {
  FakeIssuer issuer;
  const RedisServer redis;
  issuer.fail(Call::token, {.body = "<html>", .status = 429, .headers = {{"Retry-After", "3600"}}}, 1);

  CHECK(Host("a", {redis.config(), issuer.app()}).run({"refresh"}) == fails(69, {"429"}));
  CHECK(Host("b", {redis.config(), issuer.app()}).run({"refresh"}) == succeeds_silently());
}

TEST_CASE("a gateway's bare HTTP 401 does not show a WeChat token to be dead") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app({.provider = "wechat-classic"})});
  const std::string token = host.token();
  issuer.fail(Call::probe, {.body = "<html>", .status = 401});

  CHECK(host.reject(token) == fails(69, {"401"}));

  CHECK(issuer.fetches() == 1);
}

TEST_CASE("what is unusual about a refused secret is pointed out") {
  const FakeIssuer issuer;
  const auto refresh_with = [&](const std::string& secret) {
    return Host("web", {issuer.app({.secret = secret})}).run({"refresh"});
  };

  CHECK(refresh_with("0123 4567") == fails(77, {"40125", "invalid appsecret", "white space"}));
  CHECK(refresh_with("0123\n4567") == fails(77, {"40125", "several lines"}));
  CHECK(refresh_with("０１２３") == fails(77, {"40125", "not ASCII"}));
}

TEST_CASE("a refusal whose text is not UTF-8 is still a refusal") {
  FakeIssuer issuer;
  issuer.fail(Call::token, {"{\"errcode\":40125,\"errmsg\":\"bad \x14\xe7\x90\"}"});

  CHECK(Host("web", {issuer.app()}).run({"refresh"}) == fails(77, {"40125", "bad "}));
  CHECK(issuer.fetches() == 1);
}

}  // namespace
}  // namespace wxtoken::test
