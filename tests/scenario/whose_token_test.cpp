// Nobody gets another app's token, or another environment's, also while hosts are upgraded one at a time.

#include "support/redis_scenario.hpp"

namespace wxtoken::test {
namespace {

// An issuer whose tokens name the audience that was asked for.
struct Audiences {
  Audiences() {
    issuer.route("/token", Call::token, [this](const HttpRequest& request) {
      return HttpReply{R"({"expires_in":7200,"access_token":)" +
                       quote(request.param("audience") + "-" + std::to_string(++issued)) + "}"};
    });
  }

  [[nodiscard]] std::string reader_keys() const {
    return "provider = 'http'\nappid = 'client'\n" + setting("url", issuer.url() + "/token");
  }
  [[nodiscard]] std::string keys(const std::string& audience) const {
    return reader_keys() + "secret = 's3cret'\nform = { secret = '{secret}', audience = " + quote(audience) + " }\n";
  }
  [[nodiscard]] Strings config(const std::string& audience) const {
    return {redis.config(), "[apps.api]\n" + keys(audience)};
  }

  std::atomic<int> issued = 0;
  FakeIssuer issuer;
  RedisServer redis;
};

TEST_CASE_FIXTURE(Audiences, "two apps that differ only in their request each get their own token") {
  const Host admin("a", config("admin"));
  const Host billing("b", config("billing"));

  for (int round = 0; round < 2; ++round) {
    CHECK(admin.run({"get"}) == prints("admin-1"));
    CHECK(billing.run({"get"}) == prints("billing-2"));
    CHECK(billing.run({"refresh"}) == succeeds_silently());
  }
  CHECK(Host("c", config("billing")).run({"get"}) == prints("billing-2"));
  CHECK(Json(billing.run({"status", "--history", "--json"}).out).size("/history") == 1);
  CHECK(issuer.fetches() == 2);

  REQUIRE(billing.run({"lock", "--app", "api"}) == exits(0));
  CHECK(billing.run({"refresh", "--force"}) == fails(75, {"paused"}));
  CHECK(admin.run({"refresh", "--force"}) == exits(0));
}

TEST_CASE_FIXTURE(Audiences, "doctor warns where two requests may end each other's token") {
  const Host admin("a", config("admin"));
  const Host billing("b", {redis.config(), "[apps.api]\n" + keys("billing") + "refetch = 'replaces'\n"});
  REQUIRE(admin.run({"get"}) == exits(0));
  REQUIRE(billing.run({"get"}) == exits(0));

  CHECK(billing.run({"doctor"}).out == containing("another request"));
  CHECK(admin.run({"doctor"}).out != containing("another request"));
}

TEST_CASE_FIXTURE(Audiences,
                  "two such apps in apps.d are renewed in one tick, and keep their tokens apart in an outage") {
  const Host host("cron", {redis.config()});
  for (const std::string name : {"admin", "billing"}) write_file(host.path("apps.d/" + name + ".toml"), keys(name));

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(host.run({"status"}) == exits(0));
  CHECK(issuer.fetches() == 2);

  SUBCASE("Redis is up") {}
  SUBCASE("Redis is empty") { redis.command({"FLUSHALL"}); }
  SUBCASE("Redis is down") {
    for (const std::string name : {"admin", "billing"})
      write_file(host.path("apps.d/" + name + ".toml"), keys(name) + "trust_copy = true");
    redis.command({"FLUSHALL"});
    REQUIRE(host.run({"refresh"}) == succeeds_silently());
    redis.stop();
  }
  for (const std::string name : {"billing", "admin"}) CHECK(host.token({name}).starts_with(name));
}

TEST_CASE_FIXTURE(Audiences, "a host that is not upgraded, and a reader that omits the request, need no extra fetch") {
  Host old("old", config("admin"));
  old.use_released_binary();
  const Host reader("web", {redis.config(), "[apps.api]\n" + reader_keys()});
  REQUIRE(old.run({"get"}) == prints("admin-1"));

  CHECK(Host("new", config("admin")).run({"refresh"}) == succeeds_silently());
  CHECK(Host("other", config("billing")).run({"get"}) == prints("billing-2"));

  CHECK(old.run({"get"}) == prints("admin-1"));
  CHECK(reader.run({"get"}) == prints("admin-1"));
  REQUIRE(old.run({"refresh", "--force"}) == exits(0));
  CHECK(Host("new", config("admin")).run({"get"}) == prints("admin-3"));
  CHECK(Host("other", config("billing")).run({"get"}) == prints("billing-2"));
}

TEST_CASE_FIXTURE(Audiences, "when an app's request is changed, readers that omit it follow") {
  const Host cron("cron", config("admin"));
  const Host reader("web", {redis.config(), "[apps.api]\n" + reader_keys()});
  REQUIRE(cron.run({"get"}) == prints("admin-1"));

  cron.configure(config("billing"));
  CHECK(cron.run({"refresh"}) == succeeds_silently());

  CHECK(reader.run({"get"}) == prints("billing-2"));
}

// Two environments with one appid, on one host and with one state_dir.
struct TwoEnvironments {
  TwoEnvironments() {
    write_file(production.config_file(),
               setting("state_dir", staging.state_dir()) + production_redis.config() + production_issuer.app());
  }

  FakeIssuer staging_issuer{{.token_length = 60}};
  FakeIssuer production_issuer;
  RedisServer staging_redis;
  RedisServer production_redis;
  Host staging{"web", {staging_redis.config(), staging_issuer.app()}};
  Host production{"web", {}};
};

TEST_CASE_FIXTURE(TwoEnvironments, "two environments that share a state_dir each have their own copy") {
  const std::string ours = production.token();
  const std::string theirs = staging.token();

  SUBCASE("Redis is empty") { production_redis.command({"FLUSHALL"}); }
  SUBCASE("Redis is down") { production_redis.stop(); }

  CHECK(production.run({"get"}) == prints(ours));
  CHECK(staging.run({"get", "--local"}) == prints(theirs));
}

TEST_CASE_FIXTURE(TwoEnvironments, "a copy from the released version is never restored") {
  staging.use_released_binary();
  const std::string theirs = staging.token();

  CHECK(production.run({"refresh"}) == succeeds_silently());

  CHECK(production_redis.dump() != containing(theirs));
  CHECK(production_issuer.alive(production.token()));
}

TEST_CASE(
    "what the released version stored in Redis and in state_dir is served after the upgrade, and the other way round") {
  App app;
  SUBCASE("stable") { app.provider = "wechat"; }
  SUBCASE("classic") { app.provider = "wechat-classic"; }
  const FakeIssuer issuer;
  RedisServer redis;
  const Strings config{redis.config(), issuer.app(app) + "tickets = ['jsapi']"};
  Host first("first", config);
  Host second("second", config);
  Host alone("alone", {issuer.app({.provider = app.provider, .appid = "wx2"})});
  for (Host* host : {&first, &second, &alone}) {
    host->use_released_binary();
    REQUIRE(host->run({"refresh"}) == succeeds_silently());
  }
  const std::string ticket = first.token({"--ticket", "jsapi"});
  const std::string embedded = alone.token();

  first.upgrade();
  alone.upgrade();
  CHECK(alone.run({"get"}) == prints(embedded));
  CHECK(first.run({"get", "--ticket", "jsapi"}) == prints(ticket));
  CHECK(issuer.fetches() == 2);
  REQUIRE(first.run({"refresh", "--force"}) == exits(0));
  const std::string token = issuer.latest();
  CHECK(second.run({"get"}) == prints(token));
  CHECK(second.run({"status"}) == exits(0));

  redis.stop();
  second.upgrade();
  CHECK(second.run({"get"}) == prints(token));
}

}  // namespace
}  // namespace wxtoken::test
