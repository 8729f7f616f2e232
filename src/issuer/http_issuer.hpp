#pragma once

#include "issuer/issuer.hpp"
#include "issuer/reply.hpp"

namespace wxtoken::issuer {

// See Issuer::secret_digest.
std::string digest_of(const Secret& secret);

// Sends `request` and pairs the reply with what is needed to read it.
Exchange exchange(net::Http& http, const net::Request& request, const Provider& provider, Credentials credentials);

// The real issuer of one of an account's grants.
class HttpIssuer final : public Issuer {
 public:
  HttpIssuer(const Account& account, const Grant& grant, net::Http& http);

  void prepare() override;
  std::string secret_digest() override;
  Fetched fetch(const FetchOptions& options) override;
  Verdict probe(const Secret& token, Millis timeout) override;

 private:
  const Secret& secret();

  const Account& account_;
  const Grant& grant_;
  net::Http& http_;
  std::optional<Secret> secret_;
};

}  // namespace wxtoken::issuer
