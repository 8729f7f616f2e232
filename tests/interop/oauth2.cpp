// Client credentials against a real OAuth 2 server, npm's oidc-provider. scripts/interop installs it and sets
// NODE_PATH.

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

// With each character that Basic credentials or a form must escape.
constexpr const char* client_secret = "a:b+c d%41&e=f/~";

class OauthServer {
 public:
  OauthServer() {
    wait_for("oidc-provider", [&] { return !server_.running() || contains(server_.out(), "ready"); });
    REQUIRE_MESSAGE(server_.running(), server_.err());
  }

  [[nodiscard]] std::string app(const std::string& name, const std::string& client,
                                const std::string& secret = client_secret) const {
    return "[apps." + name + "]\n" + setting("provider", "oauth2") + setting("url", url_ + "/token") +
           setting("appid", client) + setting("secret", secret);
  }

  // What the server knows of this token.
  [[nodiscard]] Json introspect(const std::string& token) const {
    const char* script = R"(const [url, token, client_secret] = process.argv.slice(1);
      fetch(url, { method: 'POST', body: new URLSearchParams({ token, client_id: 'in-body', client_secret }) })
        .then((reply) => reply.text()).then(console.log))";
    return Json(output_of({"node", "-e", script, url_ + "/token/introspection", token, client_secret}));
  }

  [[nodiscard]] std::size_t issued() const { return lines(server_.out()).size() - 1; }

 private:
  int port_ = free_port();
  std::string url_ = "http://" + loopback(port_);
  Process server_{{"node", source_path("tests/interop/oauth2_server.js"), std::to_string(port_), client_secret},
                  {.env = {{"NODE_PATH", env_or("NODE_PATH", "")}}}};
};

TEST_CASE_FIXTURE(OauthServer, "16 processes share one token of oidc-provider, with its scope and lifetime") {
  const RedisServer redis;
  const Host host("web", {redis.config(), app("orders", "in-header") + setting("scope", "read")});

  const std::vector<Result> results = host.run_many(16, {"get"});

  const Json stored(host.token({"--json"}));
  for (const Result& result : results) CHECK(result == prints(stored.text("/access_token")));
  CHECK(stored.number("/expires_in") <= 600);
  CHECK(stored.number("/expires_in") > 500);
  CHECK(introspect(stored.text("/access_token")).text("/scope") == "read");
  CHECK(issued() == 1);
}

TEST_CASE_FIXTURE(OauthServer, "oidc-provider takes the client in the body, and gives each resource its own token") {
  const auto for_resource = [&](const std::string& name) {
    return app(name, "in-body") + "basic_auth = false\nform = { resource = 'https://" + name + ".example' }";
  };
  const Host host("cron", {for_resource("orders"), for_resource("billing")});

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(introspect(host.token({"orders"})).text("/aud") == "https://orders.example");
  CHECK(introspect(host.token({"billing"})).text("/aud") == "https://billing.example");
}

TEST_CASE_FIXTURE(OauthServer, "a renewal leaves oidc-provider's older token working") {
  const Host host("cron", {app("orders", "in-header") + setting("renew_every", "1ms")});
  const std::string older = host.token();

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(host.token() != older);
  CHECK(introspect(older).boolean("/active"));
}

TEST_CASE_FIXTURE(OauthServer, "each refusal of oidc-provider shows its reason and what to check") {
  const auto refresh = [](const std::string& config) { return Host("cron", {config}).run({"refresh"}); };

  CHECK(refresh(app("a", "in-header", "mistyped")) == fails(77, {"invalid_client", "authentication failed", "secret"}));
  CHECK(refresh(app("a", "in-header") + "scope = 'write'") == fails(77, {"invalid_scope", "not allowed", "`scope`"}));
  CHECK(refresh(app("a", "in-header") + "form = { resource = 'https://other.example' }") ==
        fails(77, {"invalid_target", "no such resource", "`form`"}));
  CHECK(refresh(app("a", "no-grant")) == fails(77, {"grant type is not allowed"}));
  CHECK(issued() == 0);
}

}  // namespace
}  // namespace wxtoken::test
