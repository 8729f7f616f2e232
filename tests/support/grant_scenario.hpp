#pragma once

#include "support/fake_grants.hpp"
#include "support/redis_scenario.hpp"

namespace wxtoken::test {

/// Returns once the issuer has spent the refresh token. The reply waits for `release`.
inline Process start_renewal(FakeGrants& issuer, const Host& host, const Strings& args = {"refresh"}) {
  const int before = issuer.uses();
  issuer.hold();
  Process process = host.start(args);
  wait_for("the request", [&] { return issuer.uses() > before; });
  return process;
}

/// Each tick renews, and both hosts have the newest refresh token.
struct TwoHosts {
  explicit TwoHosts(GrantOptions options = {}) : issuer(options) {
    REQUIRE(a.run({"refresh"}) == succeeds_silently());
    REQUIRE(b.run({"refresh"}) == succeeds_silently());
    REQUIRE(a.run({"refresh"}) == succeeds_silently());
  }

  void check_grant_lives() const {
    const int before = issuer.uses();
    for (const Host* host : {&a, &b}) CHECK(host->run({"refresh", "--force"}) == exits(0));
    CHECK(issuer.uses() == before + 2);
    CHECK(issuer.reuses() == 0);
    CHECK(issuer.grant_of(a.token()) == first);
  }

  FakeGrants issuer;
  RedisServer redis;
  Relay link{redis.port()};
  Host a{"a", {redis_config(link.url("redis")) + "retries = 0", http_config("1s"), issuer.app() + always_due}};
  Host b{"b", {redis.config(), issuer.app() + always_due}};
  std::string first = issuer.authorize(a);
};

}  // namespace wxtoken::test
