// The static binary in a root that holds nothing else: no library, no locale, no /dev and no /proc.

#include "root.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* debian_bundle = "/etc/ssl/certs/ca-certificates.crt";

struct EmptyRoot {
  EmptyRoot() {
    root.copy(wxtoken_binary(), "/wxtoken");
    root.write("/etc/wxtoken/wxtoken.toml", issuer.config());
    program = root.program("/wxtoken");
  }

  [[nodiscard]] Result wxtoken(const Strings& args) const { return root.run(concat(program, args)); }

  void trust_issuer(const std::string& bundle) const { root.write(bundle, read_file(issuer.authority.ca_file())); }

  void check_renewal() const {
    CHECK(wxtoken({"refresh"}) == succeeds_silently());
    CHECK(issuer.fake.fetches() == 1);
    CHECK(wxtoken({"get", "商城"}) == prints(issuer.fake.latest()));
  }

  NamedIssuer issuer;
  Root root;
  Strings program;
};

TEST_CASE("the binary is position-independent, and needs no loader or library") {
  const std::string headers = output_of({"readelf", "--program-headers", "--dynamic", wxtoken_binary()});

  CHECK(headers == containing("Position-Independent Executable"));
  CHECK(headers == containing("GNU_RELRO"));
  CHECK(headers != containing("INTERP"));
  CHECK(headers != containing("(NEEDED)"));
}

TEST_CASE_FIXTURE(EmptyRoot, "it renews over HTTPS with the CA certificates where each system keeps them") {
  root.write("/etc/hosts", NamedIssuer::hosts_entry);
  SUBCASE("Debian") { trust_issuer(debian_bundle); }
  SUBCASE("RHEL") { trust_issuer("/etc/pki/tls/certs/ca-bundle.crt"); }
  SUBCASE("Alpine") { trust_issuer("/etc/ssl/cert.pem"); }

  check_renewal();
  CHECK(wxtoken({"status"}).out == containing("商城"));
}

TEST_CASE_FIXTURE(EmptyRoot, "it sends no secret to an issuer that the system does not trust") {
  root.write("/etc/hosts", NamedIssuer::hosts_entry);
  root.write(debian_bundle, read_file(CertificateAuthority().ca_file()));

  CHECK(wxtoken({"get"}).err == containing("certificate"));
  CHECK(issuer.fake.requests().empty());
}

TEST_CASE_FIXTURE(EmptyRoot, "it says so if the system has no CA certificates") {
  root.write("/etc/hosts", NamedIssuer::hosts_entry);

  CHECK(wxtoken({"get"}) == fails(69, {"no CA certificates"}));
}

TEST_CASE_FIXTURE(EmptyRoot, "it finds a host in /etc/hosts or DNS, whatever modules nsswitch.conf names") {
  root.write("/etc/nsswitch.conf", "passwd: sss\ngroup: sss\nhosts: resolve [!UNAVAIL=return] myhostname\n");
  trust_issuer(debian_bundle);

  SUBCASE("/etc/hosts") {
    root.write("/etc/hosts", NamedIssuer::hosts_entry);
    check_renewal();
  }
  SUBCASE("DNS") {
    const Process dns({"dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/test/",
                       "--listen-address=127.0.0.1", "--bind-interfaces", "--host-record=issuer.test,127.0.0.1"});
    REQUIRE(eventually([&] { return contains(dns.err(), "started"); }));
    root.write("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    check_renewal();
  }
}

TEST_CASE_FIXTURE(EmptyRoot, "it takes a lock, in the embedded store and in Redis") {
  const RedisServer redis;
  SUBCASE("embedded") {}
  SUBCASE("Redis") { root.write("/etc/wxtoken/wxtoken.toml", issuer.config() + redis.config()); }

  const std::string owner = wxtoken({"lock", "导入"}).value();
  CHECK(wxtoken({"lock", "导入"}) == fails(75, {"导入"}));
  CHECK(wxtoken({"unlock", "导入", "--owner", owner}) == succeeds_silently());
  CHECK(wxtoken(concat(concat({"lock", "导入", "--"}, program), {"--version"})) ==
        prints(wxtoken({"--version"}).value()));
}

}  // namespace
}  // namespace wxtoken::test
