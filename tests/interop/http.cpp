// co-wechat-api as an HTTP client of wxtoken, through the shipped site and its pass-through to the fake issuer.

#include "support/scenario.hpp"
#include "support/web_server.hpp"

namespace wxtoken::test {
namespace {

class MovedApplication {
 public:
  explicit MovedApplication(const WebServer& web, const std::string& key = client_key)
      : node_({"node", source_path("tests/interop/moved_application.js"), web.url(), shop_appid, key},
              {.env = {{"NODE_PATH", env_or("NODE_PATH", "")}}}) {
    wait_for("the application to start", [this] { return !node_.out().empty(); });
  }

  // The token with which an API call succeeded, or else the error.
  [[nodiscard]] std::string call() const {
    const std::size_t before = lines(node_.out()).size();
    node_.signal(SIGUSR2);
    wait_for("an API call", [&] { return lines(node_.out()).size() > before; });
    return lines(node_.out()).back();
  }

 private:
  Process node_;
};

struct Gateway {
  FakeIssuer issuer{{.overlap = 0s}};
  RedisServer redis;
  Host host{"gateway", {redis.config(), issuer.app(), client_config()}};
  WebServer web{host, {.pass_to = issuer.url()}};
};

TEST_CASE_FIXTURE(Gateway, "co-wechat-api with only a key follows a renewal and a revocation") {
  const MovedApplication application(web);
  const std::string first = host.token();
  CHECK(application.call() == first);

  REQUIRE(host.run({"refresh", "--force", "shop"}) == exits(0));
  const std::string second = host.token();
  REQUIRE_FALSE(issuer.alive(first));
  CHECK(application.call() == second);

  let_pass(30s);  // until HTTP clients may have the token probed again
  issuer.revoke(second);
  const std::string third = application.call();

  CHECK(issuer.alive(third));
  CHECK(host.run({"get"}) == prints(third));
  CHECK(issuer.issued() == 3);
  for (const HttpRequest& request : issuer.requests()) CHECK(request.target + request.body != containing(client_key));
  CHECK(web.cgi_log() + web.nginx_logs() != containing(client_key));
}

TEST_CASE_FIXTURE(Gateway, "to co-wechat-api a wrong key is a wrong secret") {
  CHECK(MovedApplication(web, "wrong").call() == containing("invalid appsecret"));
  CHECK(issuer.requests().empty());
}

}  // namespace
}  // namespace wxtoken::test
