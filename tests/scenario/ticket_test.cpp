// Tickets: records of their own, fetched with the token.

#include <algorithm>
#include <set>

#include "support/both_stores.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* keeps_both = R"(tickets = ["jsapi", "wx_card"])";

std::string wecom_app(const FakeIssuer& issuer) { return issuer.app({.provider = "wecom"}) + "agent_id = 1000002\n"; }

TEST_CASE("each ticket of each account has its own value and expiry, in either order, at no extra token fetch") {
  Strings types{"jsapi", "wx_card"};
  SUBCASE("jsapi first") {}
  SUBCASE("wx_card first") { std::ranges::reverse(types); }
  FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis.config(), issuer.app(), issuer.app({.name = "blog", .appid = "wx00000000000000aa"})});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());

  const auto read_all = [&] {
    std::set<std::string> tickets;
    std::set<std::string> expiries;
    for (const std::string& type : types) {
      for (const char* app : {"shop", "blog"}) {
        issuer.with_model([](IssuerModel& model) { model.rules().lifetime += 10min; });
        const Json reply(host.token({app, "--ticket", type, "--json"}));
        tickets.insert(reply.text("/ticket"));
        expiries.insert(reply.text("/expires_at"));
      }
    }
    return std::pair{tickets, expiries};
  };
  const auto [tickets, expiries] = read_all();

  CHECK(tickets.size() == 4);
  CHECK(expiries.size() == 4);
  CHECK(read_all() == std::pair{tickets, expiries});
  CHECK(issuer.requests(Call::ticket).front().param("type") == types.front());
  CHECK(issuer.count(Call::ticket) == 4);
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("WeCom's company, agent and card tickets come from their own endpoints") {
  const FakeIssuer issuer;
  const Host host("web", {wecom_app(issuer)});
  const std::string token = host.token();
  const auto target_of = [&](const std::string& type) {
    CHECK(issuer.alive(host.token({"--ticket", type})));
    return issuer.requests().back().target;
  };

  CHECK(target_of("jsapi") == "/cgi-bin/get_jsapi_ticket?access_token=" + token);
  CHECK(target_of("agent_config") == "/cgi-bin/ticket/get?access_token=" + token + "&type=agent_config");
  CHECK(target_of("wx_card") == "/cgi-bin/ticket/get?access_token=" + token + "&type=wx_card");
  CHECK(issuer.issued() == 4);
}

TEST_CASE("a ticket that the provider lacks is refused, with those that it has") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  CHECK(host.run({"get", "--ticket", "agent_config"}) == fails(64, {"jsapi", "wx_card"}));

  host.configure({issuer.app() + R"(tickets = ["jsap"])"});
  CHECK(host.run({"refresh"}) == fails(78, {"tickets", "jsapi"}));

  host.configure({issuer.app({.provider = "oauth2"})});
  CHECK(host.run({"get", "--ticket", "jsapi"}) == fails(64, {"no tickets"}));
  CHECK(issuer.requests().empty());
}

TEST_CASE("refresh keeps the listed tickets fresh, and get then asks the issuer nothing") {
  on_both_stores([](const std::string& store) {
    const FakeIssuer issuer;
    const Host host("cron", {store, issuer.app() + keeps_both});

    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(issuer.count(Call::ticket) == 2);
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(issuer.alive(host.token({"--ticket", "jsapi"})));
    CHECK(issuer.alive(host.token({"--ticket", "wx_card"})));
    CHECK(issuer.requests().size() == 3);
  });
}

TEST_CASE("refresh stays for a ticket that ends before the next tick") {
  FakeIssuer issuer;
  const Host host("cron", {issuer.app() + R"(tickets = ["jsapi"])"});
  REQUIRE(issuer.alive(host.token()));
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 3s; });
  const std::string ending = host.token({"--ticket", "jsapi"});
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 2h; });

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.latest() != ending);
}

TEST_CASE("fetching a ticket needs the token, not the secret") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app()});
  const Host web("web", {redis.config(), issuer.app({.secret = ""})});
  CHECK(web.run({"get", "--ticket", "jsapi"}) == fails(69, {"shop/jsapi", "wxtoken refresh"}));

  REQUIRE(cron.run({"refresh"}) == succeeds_silently());

  CHECK(issuer.alive(web.token({"--ticket", "jsapi"})));
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("30 gets of a ticket on an empty store fetch one token and one ticket") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis.config(), http_config("30s"), issuer.app()});

  for (const Result& result : host.run_many(30, {"get", "--ticket", "jsapi"})) CHECK(result == prints(issuer.latest()));
  CHECK(issuer.fetches() == 1);
  CHECK(issuer.count(Call::ticket) == 1);
}

TEST_CASE("a ticket fetch that meets a dead token heals the token first") {
  FakeIssuer issuer;
  std::string app;
  SUBCASE("stable") { app = issuer.app(); }
  SUBCASE("classic") { app = issuer.app({.provider = "wechat-classic"}); }
  SUBCASE("WeCom") { app = wecom_app(issuer); }
  RedisServer redis;
  const Host host("web", {redis.config(), app + R"(publish = [{ key = "app:token" }])"});
  issuer.revoke(host.token());

  CHECK(issuer.alive(host.token({"--ticket", "jsapi"})));

  CHECK(issuer.count(Call::ticket) == 2);
  CHECK(issuer.fetches() == 2);
  CHECK(issuer.alive(redis.command({"GET", "app:token"})));
}

TEST_CASE("a ticket fetch is retried only once after a dead token") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app({.provider = "wechat-classic"})});
  issuer.revoke(host.token());
  issuer.fail(Call::ticket, wechat_error(40001));

  CHECK(host.run({"get", "--ticket", "jsapi"}) == fails(69, {"shop/jsapi", "40001"}));

  CHECK(issuer.count(Call::ticket) == 2);
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("a ticket endpoint that refuses a working token does not get it replaced") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app({.provider = "wechat-classic"})});
  const std::string token = host.token();
  issuer.fail(Call::ticket, wechat_error(40001));

  CHECK(host.run({"get", "--ticket", "jsapi"}) == fails(69, {"still works"}));

  CHECK(host.run({"get"}) == prints(token));
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a refused ticket is reported and backs off, while the token and the other ticket are renewed") {
  FakeIssuer issuer;
  const Host host("cron", {issuer.app() + keeps_both});
  issuer.route("/cgi-bin/ticket/getticket", Call::ticket, [](const HttpRequest& request) {
    return request.param("type") == "jsapi" ? wechat_error(48001) : HttpReply{R"({"ticket":"card","expires_in":7200})"};
  });

  CHECK(host.run({"refresh"}) == fails(77, {"shop/jsapi", "48001"}));
  CHECK(host.run({"refresh"}) == fails(77, {"shop/jsapi", "48001"}));

  CHECK(issuer.alive(host.token()));
  CHECK(host.token({"--ticket", "wx_card"}) == "card");
  CHECK(issuer.requests().size() == 3);
}

TEST_CASE("a parent's children are fetched at the same time, after it") {
  FakeIssuer issuer;
  const Host host("cron", {http_config("30s"), issuer.app() + keeps_both});
  issuer.hold_reply(Call::ticket, 2);

  const Process tick = host.start({"refresh"});
  issuer.wait_until_held(2);
  issuer.release();

  CHECK(tick.wait() == succeeds_silently());
  CHECK(issuer.count(Call::ticket) == 2);
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("when the token fails, one line speaks for its tickets too") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app({.secret = "mistyped"}) + keeps_both});

  CHECK(host.run({"refresh"}) == fails(77, {"shop:", "40125"}));
  CHECK(issuer.requests().size() == 1);
}

TEST_CASE("a rejected ticket is replaced, and the token is left alone") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  const std::string ticket = host.token({"--ticket", "jsapi"});
  issuer.revoke(ticket);

  CHECK(issuer.alive(host.run({"get", "--ticket", "jsapi", "--rejected", "-"}, {.input = ticket}).value()));
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("reports of a ticket that the issuer keeps returning cause one request a minute") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  const std::string ticket = host.token({"--ticket", "jsapi"});

  for (int i = 0; i < 3; ++i) {
    CHECK(host.run({"get", "--ticket", "jsapi", "--rejected", "-"}, {.input = ticket}) == fails(69, {"again"}));
  }

  CHECK(issuer.count(Call::ticket) == 2);
}

TEST_CASE("status blames a missing ticket on what ails its token") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app({.secret = "wrong"}) + "tickets = ['jsapi']"});
  REQUIRE(host.run({"refresh"}) == exits(77));

  CHECK(host.run({"status"}).out == containing("shop/jsapi [issuer]"));
}

TEST_CASE("a report of a ticket asks the issuer although a tick has just done so") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app() + "tickets = ['jsapi']"});
  const std::string ticket = host.token({"--ticket", "jsapi"});
  REQUIRE(host.run({"refresh", "--now"}) == succeeds_silently());
  issuer.revoke(ticket);

  const Result result = host.run({"get", "--ticket", "jsapi", "--rejected", "-"}, {.input = ticket});

  CHECK(issuer.alive(result.value()));
}

}  // namespace
}  // namespace wxtoken::test
