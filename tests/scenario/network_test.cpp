// The way to the issuer: endpoints, proxies, certificates and deadlines.

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

std::string app_with_endpoints(const std::string& first, const std::string& second) {
  return "[apps.shop]\n" + setting("appid", shop_appid) + setting("secret", app_secret) + "endpoints = [" +
         quote(first) + ", " + quote(second) + "]";
}

TEST_CASE("the disaster-recovery endpoint is used only when the first fails") {
  FakeIssuer primary;
  const FakeIssuer recovery;
  Relay relay(primary.port());
  const Host host("web", {http_config("2s"), app_with_endpoints(relay.url("http"), recovery.url())});
  int expected = 1;
  SUBCASE("it works") { expected = 0; }
  SUBCASE("it is down") { relay.refuse(); }
  SUBCASE("it is silent") { relay.blackhole(); }
  SUBCASE("its gateway fails") { primary.fail(Call::token, bad_gateway()); }

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(recovery.fetches() == expected);
}

TEST_CASE("a refusal is not taken to the next endpoint") {
  const FakeIssuer primary({.refusal = 40164});
  const FakeIssuer recovery;
  const Host host("web", {app_with_endpoints(primary.url(), recovery.url())});

  CHECK(host.run({"refresh"}) == fails(77, {"40164"}));
  CHECK(recovery.fetches() == 0);
}

TEST_CASE("an endpoint may have a path, for fetches and probes alike") {
  FakeIssuer issuer({}, {.base_path = "/gateway/wechat"});
  const Host host("web", {issuer.app({.provider = "wechat-classic"})});
  const std::string token = host.run({"get"}, {.bare = true}).value();
  issuer.revoke(token);

  CHECK(issuer.alive(host.reject(token).value()));
  CHECK(issuer.count(Call::probe) == 1);
}

TEST_CASE("a configured proxy is used with its password, and never bypassed") {
  CertificateAuthority ca;
  IssuerSite site;
  SUBCASE("http") {}
  SUBCASE("https") { site.tls = ca.issue(); }
  const FakeIssuer issuer({}, site);
  HttpProxy proxy(issuer.port());
  const Host host("web",
                  {http_config() + setting("proxy", proxy.url()) + setting("ca_file", ca.ca_file()), issuer.app()});

  CHECK(host.run({"refresh"}, {.bare = true}) == succeeds_silently());
  CHECK(host.run({"refresh", "--now"}, {.env = {{"no_proxy", "*"}, {"NO_PROXY", "*"}}}) == exits(0));
  CHECK(proxy.forwarded() >= 2);  // a tunnel may carry the probe too

  proxy.stop();
  CHECK(host.run({"refresh", "--now"}) == fails(69, {"proxy"}));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("a proxy that refuses our password is named as the cause") {
  const FakeIssuer issuer;
  const HttpProxy proxy(issuer.port());
  const Host host("web", {http_config("2s") + setting("proxy", proxy.url("mistyped")), issuer.app()});

  const Result result = host.run({"refresh"});

  CHECK(result != exits(0));
  CHECK(result.err == containing("proxy"));
  CHECK(issuer.fetches() == 0);
}

TEST_CASE("proxies named in the environment are ignored") {
  const FakeIssuer issuer;
  const HttpProxy proxy(issuer.port());
  const Host host("web", {issuer.app()});
  RunOptions options;
  for (const char* name : {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}) {
    options.env[name] = proxy.url();
  }

  CHECK(host.run({"refresh"}, options) == succeeds_silently());
  CHECK(issuer.fetches() == 1);
  CHECK(proxy.connections() == 0);
}

TEST_CASE("an issuer that is silent or trickles meets the deadline, and get does not wait for it") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  const std::string token = host.token();
  host.configure({http_config("1s"), issuer.app()});
  SUBCASE("silent") { issuer.hold_request(Call::token, FakeIssuer::always); }
  SUBCASE("a byte a second") {
    issuer.fail(Call::token, {.body = std::string(600, ' '), .delivery = HttpReply::Delivery::trickled});
  }

  const Process refresher = host.start({"refresh", "--now"}, {.timeout = patience});
  REQUIRE(eventually([&] { return issuer.fetches() > 1; }));

  CHECK(host.run({"get"}) == prints(token));
  CHECK(refresher.wait() == fails(69, {"shop"}));
}

TEST_CASE("get gives up on a silent issuer when it has no token") {
  FakeIssuer issuer;
  const Host host("web", {http_config("500ms"), issuer.app({.provider = "wechat-classic"})});
  issuer.hold_request(Call::token, FakeIssuer::always);

  CHECK(host.run({"get"}, {.timeout = patience}) == fails(69, {"shop"}));
}

TEST_CASE("an untrusted certificate is refused, and the message names ca_file") {
  CertificateAuthority ca;
  const FakeIssuer issuer({}, {.tls = ca.issue()});
  const Host host("web", {issuer.app()});

  CHECK(host.run({"refresh"}) == fails(69, {"ca_file"}));
  CHECK(issuer.requests().empty());

  host.configure({http_config() + setting("ca_file", ca.ca_file()), issuer.app()});
  CHECK(host.run({"refresh", "--now"}) == exits(0));
  CHECK(issuer.alive(host.token()));
}

TEST_CASE("a trusted certificate for another name is refused") {
  CertificateAuthority ca;
  const FakeIssuer issuer({}, {.tls = ca.issue("DNS:other.invalid")});
  const Host host("web", {http_config() + setting("ca_file", ca.ca_file()), issuer.app()});

  CHECK(host.run({"refresh"}) == fails(69, {"certificate"}));
  CHECK(issuer.requests().empty());
}

TEST_CASE("a redirect is not followed") {
  FakeIssuer issuer;
  const FakeIssuer elsewhere;
  const Host host("web", {http_config("2s"), issuer.app()});
  issuer.fail(Call::token, {.status = 307, .headers = {{"Location", elsewhere.url() + "/cgi-bin/stable_token"}}});

  CHECK(host.run({"refresh"}) == fails(69));
  CHECK(elsewhere.requests().empty());
}

}  // namespace
}  // namespace wxtoken::test
