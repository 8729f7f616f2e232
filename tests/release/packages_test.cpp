// The packages and images in dist/, each installed in a root of its own.

#include "root.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* timer_link = "/etc/systemd/system/timers.target.wants/wxtoken-refresh.timer";
constexpr const char* config_file = "/etc/wxtoken/wxtoken.toml";

struct Release {
  std::string arch;
  std::string rpm_arch;

  [[nodiscard]] std::string binary() const { return file("-linux-" + arch); }
  [[nodiscard]] std::string deb() const { return file("_" + arch + ".deb"); }
  [[nodiscard]] std::string rpm() const { return file("." + rpm_arch + ".rpm"); }
  [[nodiscard]] std::string image() const { return file("-" + arch + ".oci.tar"); }

  static std::string file(const std::string& ending) {
    for (const std::string& path : files_under(source_path("dist"))) {
      if (path.ends_with(ending)) return path;
    }
    throw std::runtime_error("dist/ has no *" + ending + ": run scripts/release");
  }
};

Release each_release() {
  Release release;
  SUBCASE("amd64") { release = {"amd64", "x86_64"}; }
  SUBCASE("arm64") { release = {"arm64", "aarch64"}; }
  return release;
}

struct Machine {
  // A minimal Debian, with no libcurl and no systemd.
  void install_debian() const {
    output_of({"cp", "--archive", env_or("WXTOKEN_TEST_CLEAN_ROOT", "WXTOKEN_TEST_CLEAN_ROOT") + "/.", root.path()});
  }

  void configure() const {
    const std::string bundle = "/etc/ssl/certs/ca-certificates.crt";
    root.write(bundle, read_file(root.path(bundle)) + read_file(issuer.authority.ca_file()));
    root.write("/etc/hosts", NamedIssuer::hosts_entry);
    root.write(config_file, issuer.config());
  }

  // However often this is called, the token is fetched once.
  void check_renewal(const std::string& user = "wxtoken:wxtoken") const {
    const Strings program = root.program("/usr/bin/wxtoken");
    CHECK(root.run_as(user, concat(program, {"refresh"})) == succeeds_silently());
    CHECK(issuer.fake.fetches() == 1);
    CHECK(root.has("/run/wxtoken"));
    CHECK(root.run_as(user, concat(program, {"get"})) == prints(issuer.fake.latest()));
  }

  void check_files() const {
    CHECK(run({"cmp", release.binary(), root.path("/usr/bin/wxtoken")}) == succeeds_silently());
    CHECK(root.has("/usr/share/man/man1/wxtoken.1.gz"));
    CHECK(root.has("/usr/lib/systemd/system/wxtoken-refresh.timer"));
    CHECK(read_file(root.path("/usr/share/doc/wxtoken/THIRD-PARTY-NOTICES.txt")) == containing("openssl"));
  }

  Release release = each_release();
  NamedIssuer issuer;
  Root root;
};

TEST_CASE_FIXTURE(Machine, "the .deb installs, upgrades and purges") {
  install_debian();
  root.copy(release.deb(), "/new.deb");
  output_of({"dpkg-deb", "--raw-extract", release.deb(), root.path("/old")});
  output_of({"sed", "-i", R"(s/^\(Version: .*\)+.*/\1+20200101.0000/)", root.path("/old/DEBIAN/control")});
  output_of({"dpkg-deb", "-Znone", "--build", root.path("/old"), root.path("/old.deb")});
  REQUIRE(root.run({"dpkg", "--add-architecture", release.arch}) == exits(0));

  REQUIRE(root.run({"dpkg", "--install", "/old.deb"}) == exits(0));
  CHECK(root.run({"test", "-L", timer_link}) == exits(0));
  configure();
  check_renewal();

  REQUIRE(root.run({"rm", timer_link}) == exits(0));
  const Result upgrade = root.run({"dpkg", "--install", "--skip-same-version", "--refuse-downgrade", "/new.deb"});
  REQUIRE(upgrade.out == containing("over ("));
  CHECK(root.run({"test", "-L", timer_link}) == exits(1));
  check_files();
  check_renewal();

  root.write("/var/lib/wxtoken/books.secret", "a refresh token");
  REQUIRE(root.run({"dpkg", "--purge", "wxtoken"}) == exits(0));
  CHECK_FALSE(root.has("/usr/bin/wxtoken"));
  CHECK(root.run({"ls", "-A", "/var/lib/wxtoken"}) == prints("books.secret"));
  CHECK(root.has(config_file));
}

TEST_CASE_FIXTURE(Machine, "the .rpm installs, upgrades and is erased") {
  install_debian();
  // rpm cannot know what Debian's packages provide.
  const Strings rpm = {"rpm", "--root", root.path(), "--nodeps"};
  const Strings install = concat(rpm, {"--force-debian", "--ignorearch", "--upgrade", "--replacepkgs", release.rpm()});
  CHECK(run({"rpm", "--checksig", release.rpm()}).out == containing("digests OK"));
  CHECK(run({"rpm", "--query", "--queryformat", "%{ARCH}\n", release.rpm()}) == prints(release.rpm_arch));
  for (const std::string& path : lines(output_of({"rpm", "--query", "--list", release.rpm()}))) {
    CHECK(path == containing("wxtoken"));
  }

  REQUIRE(run(install) == exits(0));
  configure();
  check_renewal();

  REQUIRE(run(install) == exits(0));
  check_files();
  check_renewal();
  CHECK(run(concat(rpm, {"--verify", "wxtoken"})) == succeeds_silently());

  REQUIRE(run(concat(rpm, {"--force-debian", "--erase", "wxtoken"})) == exits(0));
  CHECK_FALSE(root.has("/usr/bin/wxtoken"));
  CHECK(root.has(config_file));
}

TEST_CASE_FIXTURE(Machine, "the image runs refresh as the user that the Kubernetes example names") {
  const TempDir layout;
  output_of({"tar", "--extract", "--file", release.image(), "--directory", layout.path()});
  const std::string tag = run({"umoci", "list", "--layout", layout.path()}).value();
  output_of({"rmdir", root.path()});
  output_of({"umoci", "unpack", "--image", layout.path() + ":" + tag, root.bundle()});

  const Json config(read_file(root.bundle() + "/config.json"));
  const std::string user = std::to_string(config.number("/process/user/uid"));
  const std::string example = read_file(source_path("etc/kubernetes.yaml"));
  CHECK(user != "0");
  CHECK(example == containing("runAsUser: " + user + "\n"));
  CHECK(example == containing("/wxtoken:" + tag + "\n"));
  CHECK(config.text("/process/args/0") == "/usr/bin/wxtoken");
  CHECK(config.text("/process/args/1") == "refresh");
  CHECK(read_file(root.path("/etc/ssl/certs/ca-certificates.crt")) == containing("BEGIN CERTIFICATE"));

  configure();
  check_renewal(user + ":" + std::to_string(config.number("/process/user/gid")));
}

}  // namespace
}  // namespace wxtoken::test
