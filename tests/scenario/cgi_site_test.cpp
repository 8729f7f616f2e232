// The shipped nginx site, CGI script and units, with a real nginx and fcgiwrap.

#include <future>
#include <set>

#include "support/scenario.hpp"
#include "support/web_server.hpp"

namespace wxtoken::test {
namespace {

struct Production {
  FakeIssuer issuer;
  RedisServer redis;
  Host host{"gateway", {redis.config(), issuer.app(), client_config()}};
};

TEST_CASE_FIXTURE(Production, "the site serves the routes and nothing else, and nothing may be cached") {
  const WebServer web(host);
  const std::vector<std::pair<WebRequest, int>> cases{{token_request(), 200},
                                                      {classic_request(), 200},
                                                      {stable_request(), 200},
                                                      {wecom_request(), 200},
                                                      {report_request(std::string(65536, 'a')), 200},
                                                      {{.target = "/metrics", .key = client_key}, 200},
                                                      {token_request("shop", "wrong"), 401},
                                                      {token_request("nosuch"), 403},
                                                      {{.method = "POST", .target = "/push/shop"}, 403},
                                                      {{.target = "/"}, 404},
                                                      {{.target = "/wxtoken.cgi"}, 404},
                                                      {{.target = "/push-copy"}, 404},
                                                      {{.target = "/cgi-bin/get_api_domain_ip"}, 404},
                                                      {report_request(std::string(65537, 'a')), 413}};

  for (const auto& [request, status] : cases) {
    INFO(request.target);
    HttpReply reply = web.send(request);
    CHECK(reply.status == status);
    CHECK(reply.headers["cache-control"] == "no-store");
  }
  CHECK(token_in(web.send(stable_request())) == host.token());
  CHECK(lines(web.cgi_log()).size() == 10);
}

TEST_CASE_FIXTURE(Production, "an app's name may be Chinese") {
  host.configure({"[apps.\"商城\"]\n" + app_keys(issuer.url()), client_config({"商城"})});

  CHECK(token_in(WebServer(host).send(token_request("%E5%95%86%E5%9F%8E"))) == host.token());
}

TEST_CASE_FIXTURE(Production, "the script passes on no arguments") {
  auto variables = cgi_variables({.target = "/token/shop?get+shop"});
  const TempDir bin;
  output_of({"ln", "-s", wxtoken_binary(), bin.path("wxtoken")});
  variables.insert({{"PATH", bin.path()}, {"WXTOKEN_CONFIG", host.config_file()}});

  const Result result = run({source_path("etc/cgi/wxtoken.cgi"), "get", "shop"}, {.env = variables});

  CHECK(parse_response(result.out).status == 401);
  CHECK(issuer.requests().empty());
}

TEST_CASE_FIXTURE(Production, "no header but Authorization reaches the script") {
  const WebServer web(host, {.script = "#!/bin/sh\nprintf 'Status: 200 OK\\r\\n\\r\\n'\nexport -p\n"});

  const HttpReply reply = web.send({.target = "/metrics", .key = client_key, .headers = {{"Proxy", "chosen"}}});

  CHECK(reply.body == containing(client_key));
  CHECK(reply.body != containing("chosen"));
}

TEST_CASE_FIXTURE(Production, "fifty clients that report one dead token cause one probe and one replacement") {
  SUBCASE("stable") {}
  SUBCASE("classic") { host.configure({redis.config(), issuer.app({.provider = "wechat-classic"}), client_config()}); }
  const WebServer web(host);
  const std::string dead = token_in(web.send(token_request()));
  issuer.revoke(dead);

  std::vector<std::future<HttpReply>> replies(50);
  for (auto& reply : replies) reply = std::async(std::launch::async, [&] { return web.send(report_request(dead)); });
  std::set<std::string> tokens;
  for (auto& reply : replies) tokens.insert(token_in(reply.get()));

  REQUIRE(tokens.size() == 1);
  CHECK(issuer.alive(*tokens.begin()));
  CHECK(issuer.fetches() == 2);
  CHECK(issuer.count(Call::probe) == 1);
}

TEST_CASE_FIXTURE(Production, "no key or token is in any log, whatever goes wrong") {
  WebServer web(host, {.pass_to = "http://" + loopback(free_port())});
  const std::string token = host.token();
  const std::string key = client_key;
  WebRequest too_large = classic_request();
  too_large.method = "POST";
  too_large.body.resize(70'000, 'a');
  const std::vector<WebRequest> requests{token_request(),
                                         report_request(token),
                                         classic_request(),
                                         classic_request(key, shop_appid),
                                         stable_request(),
                                         wecom_request(),
                                         too_large,
                                         {.target = "/cgi-bin/token%3Fsecret=" + key},
                                         {.target = "/cgi-bin/token?" + key},
                                         {.target = "/sns/jscode2session?secret=" + key},
                                         {.target = "/cgi-bin/menu/get?access_token=" + token},
                                         {.target = "/metrics", .headers = {{"Referer", "/?secret=" + key}}}};

  for (const WebRequest& request : requests) static_cast<void>(web.send(request));
  const std::string ours = web.cgi_log();
  web.stop_fcgiwrap();
  CHECK(web.send(classic_request()).status == 502);
  for (const WebRequest& request : requests) static_cast<void>(web.send(request));

  CHECK(ours == containing("route=/cgi-bin/token"));
  CHECK(web.nginx_logs() == containing(R"("/cgi-bin/token" 502)"));
  CHECK(ours + web.nginx_logs() != containing(key));
  CHECK(ours + web.nginx_logs() != containing(token));
}

TEST_CASE_FIXTURE(Production, "the pass-through takes only listed addresses, and no key") {
  const WebRequest call{.target = "/cgi-bin/echo?access_token=" + host.token(), .key = client_key};
  CHECK(WebServer(host, {.pass_to = issuer.url(), .pass_for = "127.0.0.2"}).send(call).status == 403);
  CHECK(issuer.count(Call::api) == 0);

  const WebServer web(host, {.pass_to = issuer.url()});
  CHECK(Json(web.send(call).body).text("/target") == call.target);
  CHECK(web.send({.target = std::string("/sns/jscode2session?appid=wx1&secret=") + client_key}).status == 403);
  CHECK(token_in(web.send(classic_request())) == host.token());

  REQUIRE(issuer.count(Call::api) == 1);
  CHECK(issuer.requests(Call::api).front().header("authorization").empty());
  CHECK(issuer.fetches() == 1);
}

TEST_CASE_FIXTURE(Production, "the pass-through verifies the certificate") {
  CertificateAuthority authority;
  const CertificateAuthority stranger;
  const FakeIssuer secure({}, {.tls = authority.issue("DNS:127.0.0.1")});  // nginx compares only names
  const auto status_trusting = [&](const std::string& ca_file) {
    return WebServer(host, {.pass_to = secure.url(), .pass_ca_file = ca_file}).send({.target = "/cgi-bin/echo"}).status;
  };

  CHECK(status_trusting(authority.ca_file()) == 200);
  CHECK(status_trusting(stranger.ca_file()) == 502);
}

TEST_CASE_FIXTURE(Production, "the mirror sends the application a copy of a push") {
  const FakeIssuer application;
  const WebServer web(host, {.mirror_to = application.url() + "/events"});

  CHECK(web.send({.method = "POST", .target = "/push/shop?nonce=7", .body = "<xml/>"}).status == 403);

  REQUIRE(eventually([&] { return !application.requests().empty(); }));
  CHECK(application.requests().front().target == "/events?nonce=7");
  CHECK(application.requests().front().body == "<xml/>");
}

TEST_CASE_FIXTURE(Production, "the site still serves with its rate limit on") {
  CHECK(WebServer(host, {.rate_limit = true}).send(token_request()).status == 200);
}

TEST_CASE_FIXTURE(Production, "a second wxtoken with only a key follows a renewal and a revocation") {
  CertificateAuthority authority;
  WebOptions options{.tls = authority.issue()};
  SUBCASE("with the pass-through, its own report is enough") { options.pass_to = issuer.url(); }
  SUBCASE("without it, production has to notice") {}
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 4s; });
  const WebServer web(host, options);
  const RedisServer own_redis;
  const Host staging("staging", {own_redis.config(), http_config("10s") + setting("ca_file", authority.ca_file()),
                                 app_config(web.url(), {.secret = client_key})});
  const auto tick = [](const Host& one) { static_cast<void>(one.run({"refresh", "--now"})); };

  const std::string first = staging.token();
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 7200s; });
  REQUIRE(eventually([&] {
    tick(host);
    tick(staging);
    return issuer.latest() != first && staging.run({"get"}) == prints(issuer.latest());
  }));

  const std::string second = issuer.latest();
  issuer.revoke(second);
  if (options.pass_to.empty()) REQUIRE(host.reject(second) == exits(0));
  const std::string third = staging.reject(second).value();

  CHECK(issuer.alive(third));
  CHECK(host.run({"get"}) == prints(third));
  CHECK(issuer.issued() == 3);
  for (const HttpRequest& request : issuer.requests()) CHECK(request.target + request.body != containing(client_key));
  CHECK(web.nginx_logs() != containing(client_key));
}

}  // namespace
}  // namespace wxtoken::test
