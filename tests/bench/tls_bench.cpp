// TLS to Redis and HTTPS. "The system's certificates" are this machine's and a test CA, in a private /etc.

#include <cstdio>
#include <cstdlib>

#include "bench.hpp"
#include "support/private_system.hpp"

namespace wxtoken::test {
namespace {

// A test CA, at the end of the system's bundle.
struct SystemAuthority {
  SystemAuthority() { etc.write("ssl/certs/ca-certificates.crt", others + read_file(authority.ca_file())); }

  std::string others = read_file("/etc/ssl/certs/ca-certificates.crt");
  PrivateEtc etc;
  CertificateAuthority authority;
};

void print_cost(const std::string& title, const Strings& command) {
  const Result result = run(concat({"time", "-f", "%U %S %M"}, command), {.timeout = 5min});
  if (result.status != 0) throw std::runtime_error("failed: " + result.err);
  const Strings figures = split(result.err, ' ');
  std::printf("\n%s: %.2f s of CPU, %.1f MB\n", title.c_str(), std::stod(figures.at(0)) + std::stod(figures.at(1)),
              std::stod(figures.at(2)) * 1024 / 1e6);
}

// The peers read OpenSSL's config, which may prefer a slow curve, and wxtoken does not. This takes that advantage away.
std::function<void()> without_openssl_config(std::function<void()> peer) {
  return [peer = std::move(peer)] {
    ::setenv("OPENSSL_CONF", "/dev/null", /*replace=*/1);
    peer();
    ::unsetenv("OPENSSL_CONF");
  };
}

void bench_tls() {
  SystemAuthority system;
  CertificateAuthority& authority = system.authority;
  const FakeIssuer issuer(real_tokens(), {.tls = authority.issue()});
  RedisServer secure({.tls = authority.issue()});
  const RedisServer plain;

  const auto race_get = [&](const std::string& title, const std::string& config, const Strings& peer_options) {
    const Host host("web", {config, issuer.app()});
    secure.command({"SET", plain_key, host.token()});
    const auto peer = commands({redis_cli(secure, concat(peer_options, {"--tls", "GET", plain_key}))});
    race("`get` over TLS, " + title, 200,
         {{"`wxtoken get`", wxtoken(host, {"get"})},
          {"`redis-cli`", peer},
          {"`redis-cli`, with no OpenSSL config", without_openssl_config(peer)}});
  };
  const auto race_api = [&](const std::string& title) {
    const Host host("web", {plain.config(), issuer.app()});
    const std::string path = "/cgi-bin/get_api_domain_ip";
    const auto peer = commands({{"curl", "-fsS", issuer.url() + path + "?access_token=" + host.token()}});
    race("`api` over HTTPS, " + title, 100,
         {{"`wxtoken api`", wxtoken(host, {"api", path})},
          {"`curl`", peer},
          {"`curl`, with no OpenSSL config", without_openssl_config(peer)}});
  };

  race_get("with `ca_file`", secure.config(), {"--cacert", authority.ca_file()});
  race_get("the system's bundle alone", redis_config(secure.url()), {});
  race_api("the system's bundle alone");
  system.etc.add_hashed(authority.ca_file());
  race_get("the system's certificates", redis_config(secure.url()), {});
  race_api("the system's certificates");
}

void bench_tls_fleet() {
  SystemAuthority system;
  system.etc.add_hashed(system.authority.ca_file());
  FakeIssuer issuer(real_tokens(), {.tls = system.authority.issue()});
  issuer.delay(50ms);
  const RedisServer redis;
  const Host fleet("cron", {redis.config()});
  add_apps(fleet, issuer, 1000);
  print_cost("A cold `refresh` of 1,000 apps over HTTPS", fleet.command({"refresh"}));
}

const Benchmark benchmark("tls", bench_tls);
const Benchmark fleet_benchmark("tls_fleet", bench_tls_fleet);

}  // namespace
}  // namespace wxtoken::test
