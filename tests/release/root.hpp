#pragma once

#include "support/scenario.hpp"

namespace wxtoken::test {

/// An issuer that is reached over HTTPS by a host name, and that only its own authority vouches for.
struct NamedIssuer {
  CertificateAuthority authority;
  FakeIssuer fake{{}, {.tls = authority.issue("DNS:issuer.test")}};

  /// A line for /etc/hosts.
  static constexpr const char* hosts_entry = "127.0.0.1 issuer.test\n";

  /// A whole wxtoken.toml, with one app whose name is Chinese.
  [[nodiscard]] std::string config() const;
};

/// A directory that commands see as /. It starts empty.
class Root {
 public:
  Root();

  [[nodiscard]] std::string path(const std::string& file = "/") const { return dir_.path("rootfs") + file; }
  /// What holds the root as `rootfs`, as in an OCI bundle.
  [[nodiscard]] const std::string& bundle() const { return dir_.path(); }
  [[nodiscard]] bool has(const std::string& file) const { return file_exists(path(file)); }

  /// Both make a file, and its directories, that anyone can read.
  void write(const std::string& file, const std::string& content) const;
  void copy(const std::string& source, const std::string& file) const;

  /// The command that starts this program of the root. If it is for another processor, QEMU is copied in to run it.
  [[nodiscard]] Strings program(const std::string& file) const;
  [[nodiscard]] Result run(const Strings& command) const;
  /// `user` is "UID:GID".
  [[nodiscard]] Result run_as(const std::string& user, const Strings& command) const;

 private:
  TempDir dir_;
};

}  // namespace wxtoken::test
