// Which certificates are trusted when the config names no `ca_file`, by Redis's client and by the issuer's.

#include "support/private_system.hpp"
#include "support/redis_scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* debian_bundle = "ssl/certs/ca-certificates.crt";

// A Redis and an issuer that show one certificate.
struct Servers {
  explicit Servers(const Certificate& shown) : issuer({}, {.tls = shown}), redis({.tls = shown}) {}

  [[nodiscard]] Result use_redis(const RunOptions& options = {}, const std::string& more = "") const {
    return Host("web", {redis_config(redis.url()) + more}).run({"lock", "a", "--", "true"}, options);
  }
  [[nodiscard]] Result use_issuer(const RunOptions& options = {}, const std::string& more = "") const {
    return Host("web", {http_config("2s") + more, issuer.app()}).run({"refresh"}, options);
  }

  FakeIssuer issuer;
  RedisServer redis;
};

struct Machine {
  PrivateEtc etc;
  CertificateAuthority authority;
  CertificateAuthority stranger;
  std::string both = read_file(stranger.ca_file()) + read_file(authority.ca_file());
};

TEST_CASE_FIXTURE(Machine, "a CA is trusted wherever Debian, RHEL or Alpine keep it") {
  SUBCASE("in Debian's bundle alone") {
    etc.write(debian_bundle, both);
    etc.add_hashed(stranger.ca_file());
  }
  SUBCASE("in the hashed directory alone") {
    etc.write(debian_bundle, "# No CA of that name\n");
    etc.add_hashed(authority.ca_file());
  }
  SUBCASE("in a bundle with CRLF") { etc.write(debian_bundle, output_of({"sed", "s/$/\r/", authority.ca_file()})); }
  SUBCASE("in RHEL's bundle") { etc.write("pki/tls/certs/ca-bundle.crt", "# A comment\n" + both); }
  SUBCASE("in Alpine's bundle") { etc.write("ssl/cert.pem", both); }
  SUBCASE("in the bundle, while the directory has another CA of that name") {
    REQUIRE(run({"openssl", "x509", "-hash", "-noout", "-in", stranger.ca_file()}).out ==
            run({"openssl", "x509", "-hash", "-noout", "-in", authority.ca_file()}).out);
    etc.add_hashed(stranger.ca_file());
    etc.write(debian_bundle, read_file(authority.ca_file()));
  }
  SUBCASE("in the bundle, with its purpose stated") {
    etc.write(debian_bundle, output_of({"openssl", "x509", "-addtrust", "serverAuth", "-in", authority.ca_file()}));
  }
  const Servers servers(authority.issue());

  CHECK(servers.use_redis() == succeeds_silently());
  CHECK(servers.use_issuer() == succeeds_silently());
}

TEST_CASE_FIXTURE(Machine, "an unknown CA or another name is refused, also after the whole bundle has been read") {
  etc.write(debian_bundle, read_file(authority.ca_file()));
  Certificate shown;
  std::string trust_instead;
  SUBCASE("an unknown CA") { shown = stranger.issue(); }
  SUBCASE("another name") { shown = authority.issue("DNS:other.invalid"); }
  SUBCASE("a CA of the hashed directory that the bundle rejects") {
    etc.add_hashed(authority.ca_file());
    etc.write(debian_bundle, output_of({"openssl", "x509", "-addreject", "serverAuth", "-in", authority.ca_file()}));
    shown = authority.issue();
  }
  SUBCASE("a CA that is commented out in the bundle") {
    etc.write(debian_bundle, "#" + read_file(authority.ca_file()));
    shown = authority.issue();
  }
  SUBCASE("a CA of the system, where ca_file names another") {
    etc.add_hashed(authority.ca_file());
    shown = authority.issue();
    trust_instead = setting("ca_file", stranger.ca_file());
  }
  const Servers servers(shown);

  CHECK(servers.use_redis({}, trust_instead) == fails(78, {"certificate"}));
  CHECK(servers.use_issuer({}, trust_instead) == fails(69, {"certificate"}));
  CHECK(servers.issuer.requests().empty());
}

TEST_CASE_FIXTURE(Machine, "the bundle's word on a root counts also behind an intermediate that only the bundle has") {
  CertificateAuthority intermediate(&authority);
  Certificate shown = intermediate.issue();
  shown.ca_file = stranger.ca_file();  // or Redis would send the intermediate too
  const Servers servers(shown);
  etc.add_hashed(authority.ca_file());
  const auto mark_root = [&](const char* option) {
    etc.write(debian_bundle, output_of({"openssl", "x509", option, "serverAuth", "-in", authority.ca_file()}) +
                                 read_file(intermediate.ca_file()));
  };

  mark_root("-addtrust");
  CHECK(servers.use_redis() == succeeds_silently());
  mark_root("-addreject");
  CHECK(servers.use_redis() == fails(78, {"certificate"}));
}

TEST_CASE_FIXTURE(Machine, "SSL_CERT_FILE and SSL_CERT_DIR apply to Redis as for redis-cli, and not to issuers") {
  const Servers servers(authority.issue());
  const TempDir directory;
  write_file(directory.path("ca.pem"), read_file(authority.ca_file()));
  output_of({"openssl", "rehash", directory.path()});

  for (const RunOptions& options : {RunOptions{.env = {{"SSL_CERT_FILE", authority.ca_file()}}},
                                    RunOptions{.env = {{"SSL_CERT_DIR", "/nowhere:" + directory.path()}}}}) {
    CHECK(servers.use_redis(options) == succeeds_silently());
    CHECK(servers.use_issuer(options) == fails(69, {"certificate"}));
  }
  etc.write(debian_bundle, both);
  CHECK(servers.use_redis({.env = {{"SSL_CERT_FILE", stranger.ca_file()}}}) == fails(78, {"certificate"}));
}

TEST_CASE_FIXTURE(Machine, "an issuer's own certificate may stand in ca_file, as for curl") {
  const Certificate shown = authority.issue();
  const Servers servers(shown);

  CHECK(servers.use_issuer({}, setting("ca_file", shown.cert_file)) == succeeds_silently());
  CHECK(servers.use_redis({}, setting("ca_file", shown.cert_file)) == fails(78, {"certificate"}));
  CHECK(servers.use_issuer({}, setting("ca_file", "absent.pem")) == fails(69, {"cannot be loaded", "ca_file"}));
}

TEST_CASE_FIXTURE(Machine, "OpenSSL's config is read only when OPENSSL_CONF names it") {
  etc.write(debian_bundle, both);
  const Servers servers(authority.issue());
  // The servers' keys are ECDSA.
  etc.write("ssl/openssl.cnf", R"(openssl_conf = init
[init]
ssl_conf = ssl
[ssl]
system_default = policy
[policy]
SignatureAlgorithms = RSA-PSS+SHA256
)");
  const RunOptions with_policy{.env = {{"OPENSSL_CONF", "/etc/ssl/openssl.cnf"}}};

  CHECK(servers.use_redis() == succeeds_silently());
  CHECK(servers.use_issuer() == succeeds_silently());
  CHECK(servers.use_redis(with_policy) == fails(78, {"handshake"}));
  CHECK(servers.use_issuer(with_policy) == fails(69));
}

}  // namespace
}  // namespace wxtoken::test
