#pragma once

#include <string>

#include "support/files.hpp"

namespace wxtoken::test {

/// Paths of PEM files, which last as long as their authority.
struct Certificate {
  std::string cert_file;
  std::string key_file;
  std::string ca_file;
};

/// A throwaway authority that nothing trusts unless told to.
class CertificateAuthority {
 public:
  CertificateAuthority();
  /// An intermediate one, which `root` has signed.
  explicit CertificateAuthority(const CertificateAuthority* root);

  [[nodiscard]] std::string ca_file() const { return dir_.path("ca.crt"); }

  /// A certificate for a server or a client with these subject alternative names.
  Certificate issue(const std::string& names = "IP:127.0.0.1,DNS:localhost");

 private:
  TempDir dir_;
  int issued_ = 0;
};

}  // namespace wxtoken::test
