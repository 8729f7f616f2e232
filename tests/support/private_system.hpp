// A network and an /etc that only this process and its children see, so that a test can have its own nameservers and
// certificates. They need root, or user namespaces.
#pragma once

#include <string>

#include "support/files.hpp"

namespace wxtoken::test {

/// Moves this process, for good, to a network that has nothing but loopback. Call it before any server is started.
void enter_private_network();

/// Hides /etc behind a directory that has little but the users, for as long as it lives.
class PrivateEtc {
 public:
  PrivateEtc();
  PrivateEtc(const PrivateEtc&) = delete;
  PrivateEtc& operator=(const PrivateEtc&) = delete;
  ~PrivateEtc();

  /// `name` is relative to /etc.
  void write(const std::string& name, const std::string& content) const { write_file(dir_.path(name), content); }
  /// Puts a certificate into /etc/ssl/certs under its hash, as update-ca-certificates does.
  void add_hashed(const std::string& certificate_file) const;

 private:
  TempDir dir_;
};

}  // namespace wxtoken::test
