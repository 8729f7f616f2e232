// Names are looked up although a nameserver is silent, or the process is at a limit on threads or open files.

#include "support/limits.hpp"
#include "support/name_server.hpp"
#include "support/private_system.hpp"
#include "support/redis_scenario.hpp"

namespace wxtoken::test {
namespace {

struct Network {
  Network() {
    enter_private_network();
    etc.write("resolv.conf", two_nameservers);
  }

  static constexpr const char* two_nameservers = "nameserver 127.0.0.2\nnameserver 127.0.0.3\n";
  PrivateEtc etc;
};

// Both timeouts are shorter than the five seconds that the C library gives to a nameserver.
std::string redis_by_name(const RedisServer& redis, const std::string& timeout = "4s") {
  return redis_config("redis://redis.test:" + std::to_string(redis.port()), timeout);
}
std::string short_http() { return http_config("4s") + "allow_http = true\n"; }

std::string app_by_name(const FakeIssuer& issuer, const std::string& scheme = "http") {
  return app_config(scheme + "://issuer.test:" + std::to_string(issuer.port()));
}

TEST_CASE_FIXTURE(Network, "with the first nameserver silent, tokens are renewed and locks are taken") {
  const NameServer first("127.0.0.2", {.silent = true});
  const NameServer second("127.0.0.3");
  const NameServer on_ipv6("::1");
  const NameServer also_silent("127.0.0.4", {.silent = true});
  SUBCASE("of two") {}
  SUBCASE("and the second too") {
    etc.write("resolv.conf", "nameserver 127.0.0.2\nnameserver 127.0.0.4\nnameserver 127.0.0.3\n");
  }
  SUBCASE("and the second on IPv6") { etc.write("resolv.conf", "nameserver 127.0.0.2\nnameserver ::1\n"); }
  SUBCASE("with a search list, as in Kubernetes") {
    etc.write("resolv.conf", two_nameservers + std::string("search a.local b.local c.local\noptions ndots:5\n"));
  }
  SUBCASE("with options rotate") { etc.write("resolv.conf", two_nameservers + std::string("options rotate\n")); }
  CertificateAuthority authority;
  const FakeIssuer issuer({}, {.tls = authority.issue("DNS:issuer.test")});
  RedisServer redis;
  const Host host("web", {redis_by_name(redis), short_http() + setting("ca_file", authority.ca_file()),
                          app_by_name(issuer, "https")});

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(redis.command({"GET", stable_token_key}) == containing(issuer.latest()));
  CHECK(host.run({"lock", "import", "--", "echo", "ran"}) == prints("ran"));
}

TEST_CASE_FIXTURE(Network, "a look-up changes nothing for a job, and takes none of the signals meant for it") {
  const NameServer first("127.0.0.2", {.silent = true});
  const NameServer second("127.0.0.3");
  const RedisServer redis;
  const Host host("web", {redis_by_name(redis)});

  CHECK(host.run({"lock", "a", "--", "sh", "-c", "echo ${RES_OPTIONS-unset}"}) == prints("unset"));
  CHECK(host.run({"lock", "a", "--", "printenv", "RES_OPTIONS"}, {.env = {{"RES_OPTIONS", "timeout:9"}}}) ==
        prints("timeout:9"));

  const Process job = host.start({"lock", "a", "--", "sh", "-c", "trap 'exit 7' TERM; echo up; sleep 60 & wait"});
  REQUIRE(eventually([&] { return job.out() == "up\n"; }));
  job.signal(SIGTERM);
  CHECK(job.wait() == exits(7));
}

TEST_CASE_FIXTURE(Network, "a proxy's name is looked up in the same way") {
  const NameServer first("127.0.0.2", {.silent = true});
  const NameServer second("127.0.0.3");
  const FakeIssuer issuer;
  const HttpProxy proxy(issuer.port());
  std::string url = proxy.url();
  url.replace(url.find("127.0.0.1"), 9, "egress.test");
  const Host host("web", {short_http() + setting("proxy", url), issuer.app()});

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(proxy.forwarded() == 1);
}

TEST_CASE_FIXTURE(Network, "a slow first nameserver is believed when the second does not know the name") {
  const NameServer own("127.0.0.2", {.delay = 400ms});
  const NameServer public_one("127.0.0.3", {.zone = "example"});
  const RedisServer redis;

  CHECK(Host("web", {redis_by_name(redis, "10s")}).run({"lock", "import"}) == exits(0));
  CHECK(public_one.queries() > 0);
}

TEST_CASE_FIXTURE(Network, "with every nameserver silent, the message names DNS") {
  const NameServer first("127.0.0.2", {.silent = true});
  const NameServer second("127.0.0.3", {.silent = true});
  const FakeIssuer issuer;
  const RedisServer redis;

  CHECK(Host("web", {redis_by_name(redis, "200ms")}).run({"lock", "import"}) == fails(69, {"DNS did not answer"}));
  CHECK(Host("web", {http_config("200ms") + "allow_http = true", app_by_name(issuer)}).run({"refresh"}) ==
        fails(69, {"DNS did not answer"}));
}

TEST_CASE_FIXTURE(Network, "names are looked up with no thread to spare") {
  bool silent = false;
  SUBCASE("the first nameserver answers") {}
  SUBCASE("it is silent") { silent = true; }
  const NameServer first("127.0.0.2", {.silent = silent});
  const NameServer second("127.0.0.3");
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis_by_name(redis, "1s"), fallback_config("fail"), short_http(), app_by_name(issuer)});

  CHECK(issuer.alive(run_without_threads(host.command({"get"})).value()));
  CHECK(run_without_threads(host.command({"lock", "import"})) == exits(0));
}

TEST_CASE_FIXTURE(Network, "with no thread to spare and Redis's name gone, get serves the copy") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis_by_name(redis), issuer.app()});
  std::string token;
  {
    const NameServer first("127.0.0.2");
    token = host.token();
  }

  CHECK(run_without_threads(host.command({"get"})) == prints(token));
}

TEST_CASE_FIXTURE(Network, "at any limit on open files, get serves and a failure names the limit") {
  const NameServer first("127.0.0.2");
  CertificateAuthority authority;
  etc.write("ssl/certs/ca-certificates.crt", read_file(authority.ca_file()));
  const FakeIssuer issuer({}, {.tls = authority.issue("DNS:issuer.test")});
  const RedisServer redis({.tls = authority.issue("DNS:redis.test")});
  const std::string store = redis_config("rediss://redis.test:" + std::to_string(redis.port()));
  int failures = 0;

  for (int limit = 4; limit <= 10; ++limit) {
    CAPTURE(limit);
    const Host host("web" + std::to_string(limit), {store, app_by_name(issuer, "https")});
    const std::string token = host.token();
    for (const Strings& args : {Strings{"get"}, {"api", "/cgi-bin/echo"}, {"refresh", "--now"}}) {
      const Result result = run_with_descriptors(limit, host.command(args));
      if (args.front() == "get") CHECK(result == prints(token));
      if (result.status == 0) continue;
      ++failures;
      CHECK(result == fails(69, {"ulimit -n"}));
      for (const char* other_cause : {"network", "libcurl", "install", "ca_file", "check Redis"}) {
        CHECK(result.err != containing(other_cause));
      }
    }
  }
  CHECK(failures > 0);
}

}  // namespace
}  // namespace wxtoken::test
