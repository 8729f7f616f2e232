#include "support/certificates.hpp"

#include "support/process.hpp"

namespace wxtoken::test {
namespace {

// Writes NAME.crt and NAME.key.
void create(const TempDir& dir, const std::string& name, const Strings& options) {
  output_of(concat({"openssl", "req", "-config", "/dev/null", "-x509", "-days", "2", "-nodes", "-newkey", "ec",
                    "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=wxtoken test " + name, "-out", name + ".crt",
                    "-keyout", name + ".key"},
                   options),
            {.directory = dir.path()});
}

}  // namespace

CertificateAuthority::CertificateAuthority() { create(dir_, "ca", {"-addext", "basicConstraints=critical,CA:TRUE"}); }

CertificateAuthority::CertificateAuthority(const CertificateAuthority* root) {
  create(dir_, "ca",
         {"-addext", "basicConstraints=critical,CA:TRUE", "-subj", "/CN=wxtoken test intermediate", "-CA",
          root->ca_file(), "-CAkey", root->dir_.path("ca.key")});
}

Certificate CertificateAuthority::issue(const std::string& names) {
  const std::string name = std::to_string(++issued_);
  create(dir_, name, {"-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "subjectAltName=" + names});
  return {dir_.path(name + ".crt"), dir_.path(name + ".key"), ca_file()};
}

}  // namespace wxtoken::test
