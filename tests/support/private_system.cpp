#include "support/private_system.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "support/process.hpp"

namespace wxtoken::test {
namespace {

void check(int result, const char* what) {
  if (result != 0) throw std::system_error(errno, std::generic_category(), what);
}

void enter_namespace(int kind) {
  if (const uid_t user = ::geteuid(); user != 0) {
    const gid_t group = ::getegid();
    check(::unshare(CLONE_NEWUSER), "cannot enter a user namespace");
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << "0 " << user << " 1";
    std::ofstream("/proc/self/gid_map") << "0 " << group << " 1";
  }
  check(::unshare(kind), "cannot enter a private namespace");
}

}  // namespace

void enter_private_network() {
  enter_namespace(CLONE_NEWNET);
  output_of({"ip", "link", "set", "lo", "up"});
}

PrivateEtc::PrivateEtc() {
  using Options = std::filesystem::copy_options;
  for (const std::string name : {"passwd", "group", "ld.so.cache", "alternatives"}) {
    std::filesystem::copy("/etc/" + name, dir_.path(name), Options::recursive | Options::copy_symlinks);
  }
  write("ssl/openssl.cnf", read_file("/etc/ssl/openssl.cnf"));
  write("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
  write("hosts", "127.0.0.1 localhost\n");

  enter_namespace(CLONE_NEWNS);
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "cannot make the mounts private");
  check(::mount(dir_.path().c_str(), "/etc", nullptr, MS_BIND, nullptr), "cannot mount a private /etc");
}

PrivateEtc::~PrivateEtc() { ::umount2("/etc", MNT_DETACH); }

void PrivateEtc::add_hashed(const std::string& certificate_file) const {
  const std::string hash = run({"openssl", "x509", "-hash", "-noout", "-in", certificate_file}).value();
  write("ssl/certs/" + hash + ".0", read_file(certificate_file));
}

}  // namespace wxtoken::test
