// Refresh tokens while nothing fails, and what the issuer can refuse.

#include <deque>
#include <set>

#include "support/both_stores.hpp"
#include "support/fake_grants.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

TEST_CASE("authorize stores the first refresh token, and the next get is the first to send it") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app() + setting("scope", "read")});
    CHECK(host.run({"get"}) == fails(77, {"no refresh token", "wxtoken authorize"}));
    CHECK(host.run({"refresh"}) == fails(77, {"no refresh token", "wxtoken authorize"}));
    const Result status = host.run({"status"});
    CHECK(status == exits(2));
    CHECK(status.out == containing("wxtoken authorize"));

    const std::string first = issuer.authorize(host);
    CHECK(issuer.uses() == 0);

    CHECK(issuer.grant_of(host.token()) == first);
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(host.run({"status"}) == exits(0));
    REQUIRE(issuer.uses() == 1);
    const HttpRequest request = issuer.requests().front();
    CHECK(request.param("grant_type") == "refresh_token");
    CHECK(request.param("scope") == "read");
    CHECK(basic_credentials(request.header("Authorization")) == "client:s3cret");
  });
}

TEST_CASE("authorize refuses what is not one refresh token on stdin, and a host without the secret") {
  FakeGrants issuer;
  const Host host("cron", {issuer.app()});
  const std::string first = issuer.authorize(host);

  CHECK(pipe_in(host, "") == fails(64, {"empty"}));
  CHECK(pipe_in(host, "one\ntwo") == fails(64, {"one refresh token"}));
  CHECK(pipe_in(host, std::string(1'000'000, 'x')) == fails(64));
  const Result in_argument = host.run({"authorize", "books", first});
  CHECK(in_argument == fails(64, {"pipe"}));
  CHECK(in_argument.err != containing(first));
  CHECK(pipe_in(Host("web", {issuer.app("books", "")}), first) == fails(78, {"no secret"}));

  CHECK(issuer.grant_of(host.token()) == first);
}

TEST_CASE("authorize refuses what scripts pass on in place of a refresh token") {
  FakeGrants issuer;
  const Host host("cron", {issuer.app()});
  const std::string first = issuer.authorize(host);

  for (const char* mistake : {"null", "undefined", "refresh_token=x", R"("refreshToken":"x",)", R"({"error":"x"})"})
    CHECK(pipe_in(host, mistake) == fails(64, {"stdin holds"}));

  CHECK(issuer.grant_of(host.token()) == first);
}

TEST_CASE("in another dialect the next refresh token is looked for beside the access token, or must be named") {
  FakeGrants issuer;
  const Host host("cron", {issuer.http_app("token_at = '/data/token'")});
  CHECK(host.run({"refresh"}) == fails(78, {"refresh_token_at"}));

  host.configure({issuer.http_app("token_at = '/data/accessToken'")});
  issuer.authorize(host);
  issuer.answer_next_with({R"({"data": {"accessToken": "a", "ttl": 3600, "refreshToken": "next"}})"});
  CHECK(host.run({"get"}) == prints("a"));

  CHECK(host.run({"refresh", "--force"}) == fails(77));
  CHECK(issuer.requests().back().body == containing(R"("next")"));
}

TEST_CASE("in another dialect, invalid_grant and the listed codes are final") {
  const std::vector<HttpReply> refusals{{R"({"code": 20064})"}, {R"({"error": "invalid_grant"})", 400}};
  for (const HttpReply& refusal : refusals) {
    FakeGrants issuer;
    const Host host("cron", {issuer.http_app() + "error_at = '/code'\nrefresh_token_dead_codes = [20064]\n"});
    issuer.authorize(host);
    issuer.answer_next_with(refusal);

    for (int i = 0; i < 2; ++i) CHECK(host.run({"refresh", "--now"}) == fails(77, {"wxtoken authorize books -"}));

    CHECK(issuer.uses() == 1);
  }
}

TEST_CASE("each renewal sends the refresh token of the reply before, in either dialect") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    for (const std::string& app : {issuer.app(), issuer.http_app()}) {
      const Host host("cron", {store, app + always_due});
      const std::string first = issuer.authorize(host);
      std::set<std::string> tokens;
      for (int i = 0; i < 3; ++i) {
        CHECK(host.run({"refresh"}) == succeeds_silently());
        tokens.insert(host.token());
      }
      CHECK(host.run({"refresh", "--force"}) == exits(0));
      tokens.insert(host.reject(host.token()).value());

      CHECK(tokens.size() == 4);
      CHECK(issuer.grant_of(host.token()) == first);
    }
    CHECK(issuer.uses() == 10);
    CHECK(issuer.reuses() == 0);
  });
}

TEST_CASE("a reply without a new refresh token leaves the old one in use") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer({.rotates = false});
    const Host host("cron", {store, issuer.app() + always_due});
    const std::string first = issuer.authorize(host);

    for (int i = 0; i < 3; ++i) CHECK(host.run({"refresh"}) == succeeds_silently());

    CHECK(issuer.uses() == 3);
    CHECK(pipe_in(host, first) == succeeds_silently());
    CHECK(issuer.grant_of(host.token()) == first);
  });
}

TEST_CASE("account tells two grants of one client apart") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app("acme") + setting("account", "acme") + always_due,
                             issuer.app("zenith") + setting("account", "zenith") + always_due});
    const std::string acme = issuer.authorize(host, "acme");
    CHECK(host.run({"get", "zenith"}) == fails(77, {"no refresh token"}));
    const std::string zenith = issuer.authorize(host, "zenith");

    for (int i = 0; i < 2; ++i) CHECK(host.run({"refresh"}) == succeeds_silently());

    CHECK(issuer.grant_of(host.token({"acme"})) == acme);
    CHECK(issuer.grant_of(host.token({"zenith"})) == zenith);
    CHECK(issuer.uses() == 4);
  });
}

TEST_CASE("24 callers at once send the refresh token once") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("web", {store, issuer.app()});
    issuer.authorize(host);

    for (const Result& result : host.run_many(24, {"get"})) CHECK(result == prints("access-0"));

    CHECK(issuer.uses() == 1);
  });
}

TEST_CASE("three hosts that race through renewals never send a refresh token twice") {
  for (const char* refetch : {"adds", "replaces"}) {
    const RedisServer redis;
    FakeGrants issuer;
    std::deque<Host> hosts;
    for (const char* name : {"a", "b", "c"})
      hosts.emplace_back(name, Strings{redis.config(), issuer.app() + setting("refetch", refetch)});
    const std::string first = issuer.authorize(hosts[0]);

    for (int round = 0; round < 3; ++round) {
      std::deque<Process> calls;
      for (const Host& host : hosts) {
        for (const Strings& args : {Strings{"refresh", "--force"}, Strings{"refresh"}, Strings{"get"}})
          calls.push_back(host.start(args));
      }
      for (const Process& call : calls) CHECK(call.wait() == exits(0));
    }

    CHECK(issuer.uses() >= 3);
    CHECK(issuer.reuses() == 0);
    CHECK(issuer.grant_of(Host("web", {redis.config(), issuer.app("books", "")}).token()) == first);
  }
}

TEST_CASE("doctor, status and a dry run never send the refresh token") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app() + always_due});
    CHECK(host.run({"doctor"}).out == containing("no refresh token is known"));
    issuer.authorize(host);

    for (int uses = 0; uses < 2; ++uses) {
      CHECK(host.run({"doctor"}).out == containing("would spend the refresh token"));
      (void)host.run({"status"});
      CHECK(host.run({"refresh", "--dry-run"}) == exits(0));
      CHECK(issuer.uses() == uses);
      CHECK(host.run({"refresh"}) == succeeds_silently());
    }
  });
}

TEST_CASE("each refresh token goes on a connection of its own") {
  FakeGrants issuer;
  const Host host("cron", {issuer.app()});
  issuer.authorize(host);
  // The second attempt is in the same process, and the first has left its connection open.
  issuer.answer_next_with({"{}", 503});

  CHECK(host.run({"refresh"}) == succeeds_silently());

  REQUIRE(issuer.uses() == 2);
  CHECK(issuer.requests()[0].client_port != issuer.requests()[1].client_port);
}

TEST_CASE("invalid_grant is final until authorize brings a new refresh token") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app() + always_due});
    issuer.authorize(host);
    const std::string token = host.token();
    issuer.revoke_all();

    for (const Strings& args : {Strings{"refresh"}, Strings{"refresh", "--now"}, Strings{"refresh", "--force"}})
      CHECK(host.run(args) == fails(77, {"invalid_grant", "wxtoken authorize"}));
    CHECK(host.run({"get"}) == prints(token));
    CHECK(host.reject(token) == fails(77, {"wxtoken authorize"}));
    const Result status = host.run({"status"});
    CHECK(status == exits(2));
    CHECK(status.out == containing("wxtoken authorize"));
    CHECK(pipe_in(host, issuer.refresh_tokens().back()) == fails(64, {"used already"}));
    CHECK(issuer.uses() == 2);

    const std::string second = issuer.authorize(host);

    CHECK(issuer.grant_of(host.token()) == second);
    CHECK(host.run({"status"}) == exits(0));
  });
}

TEST_CASE("an invalid_grant that names the refresh token in its usual place is final too") {
  FakeGrants issuer;
  const Host host("cron", {issuer.app()});
  const std::string first = issuer.authorize(host);
  issuer.answer_next_with({R"({"error":"invalid_grant","refresh_token":)" + quote(first) + "}", 400});

  CHECK(host.run({"refresh"}) == fails(77, {"wxtoken authorize"}));
  CHECK(host.run({"refresh", "--now"}) == fails(77, {"wxtoken authorize"}));

  CHECK(issuer.uses() == 1);
}

TEST_CASE("a refusal of the client or the request spends nothing") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app() + always_due});
    const std::string first = issuer.authorize(host);
    (void)host.token();

    for (const HttpReply& refusal : {HttpReply{R"({"error":"invalid_client"})", 401}, HttpReply{"{}", 429},
                                     HttpReply{R"({"refresh_token":"is not allowed here"})", 400}}) {
      issuer.answer_next_with(refusal);
      CHECK(host.run({"refresh"}) == fails(77));
      CHECK(host.run({"refresh", "--now"}) == succeeds_silently());
    }

    CHECK(issuer.uses() == 7);
    CHECK(issuer.grant_of(host.token()) == first);
  });
}

TEST_CASE("the refresh token in a reply that is otherwise of no use is kept") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app()});
    const std::string first = issuer.authorize(host);
    issuer.edit_next_reply([](HttpReply& reply) { reply.body = Json(reply.body).with("/expires_in", quote("soon")); });
    CHECK(host.run({"refresh"}) == fails(69));
    issuer.edit_next_reply([](HttpReply& reply) { reply.body = Json(reply.body).with("/access_token", "null"); });

    CHECK(host.run({"refresh", "--now"}) == succeeds_silently());

    CHECK(issuer.grant_of(host.token()) == first);
    CHECK(issuer.reuses() == 0);
  });
}

TEST_CASE("a used refresh token that is piped in again is refused, even under a later grant") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app()});
    const std::string first = issuer.authorize(host);
    CHECK(pipe_in(host, first) == succeeds_silently());
    for (int i = 0; i < 20; ++i) REQUIRE(host.run({"refresh", "--force"}) == exits(0));
    const std::string recent = issuer.refresh_tokens().at(18);
    for (const std::string& used : {first, recent}) CHECK(pipe_in(host, used) == fails(64, {"used already"}));

    const std::string second = issuer.authorize(host);
    CHECK(host.run({"refresh", "--force"}) == exits(0));

    for (const std::string& used : {first, recent, second}) CHECK(pipe_in(host, used) == fails(64, {"used already"}));
    CHECK(host.run({"refresh", "--force"}) == exits(0));
    CHECK(issuer.grant_of(host.token()) == second);
  });
}

}  // namespace
}  // namespace wxtoken::test
