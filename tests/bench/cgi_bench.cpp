#include "bench.hpp"
#include "support/web_server.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* constant_script = R"(#!/bin/sh
printf 'Content-Type: application/json\r\n\r\n{"access_token":"constant"}\n'
)";

std::function<void()> requests(const WebServer& web, const WebRequest& request) {
  static_cast<void>(token_in(web.send(request)));
  return crowd(4, 25, [&web, request] {
    if (!contains(web.send(request).body, "access_token")) throw std::runtime_error("no token from " + request.target);
  });
}

void bench_cgi() {
  const FakeIssuer issuer(real_tokens());
  const RedisServer redis;
  const Host host("gateway", {redis.config(), issuer.app(), client_config()});
  Strings all_apps(1000);
  for (std::size_t i = 0; i < all_apps.size(); ++i) all_apps[i] = "app" + std::to_string(i);
  const Host crowded("crowded", {redis.config(), client_config({"app500"})});
  const Host all_listed("all-listed", {redis.config(), client_config(all_apps)});
  for (const Host* many : {&crowded, &all_listed}) add_apps(*many, issuer, 1000);
  const WebServer constant(host, {.script = constant_script});
  const WebServer web(host);
  const WebServer crowded_web(crowded);
  const WebServer all_listed_web(all_listed);

  race("100 requests through nginx, 4 at a time", 30,
       {{"a CGI script that prints a constant", requests(constant, token_request())},
        {"`/token/APP`", requests(web, token_request())},
        {"`/token/APP` with 1,000 apps in `apps.d`", requests(crowded_web, token_request("app500"))},
        {"`/cgi-bin/token` with 1,000 apps in `apps.d`", requests(crowded_web, classic_request("wxapp500"))}});
  race("The same, for a client that lists all 1,000 apps", 3,
       {{"`/token/APP`", requests(all_listed_web, token_request("app500"))},
        {"`/cgi-bin/token`", requests(all_listed_web, classic_request("wxapp500"))}});
}

const Benchmark benchmark("cgi", bench_cgi);

}  // namespace
}  // namespace wxtoken::test
