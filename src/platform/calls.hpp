#pragma once

#include "host/connections.hpp"
#include "issuer/issuer.hpp"

namespace wxtoken::platform {

// The body of a success, or why there was none.
using Answer = std::variant<Json, issuer::Trouble>;

// The platform's own calls to the issuer, other than those that fetch a token.
class Calls {
 public:
  Calls(host::Connections& connections, const config::App& app);

  // Gets the platform's token, unless that has been done. Throws if it cannot be had.
  void prepare();

  // With the platform's token, and with `input` for {code}. It is sent again only if it never left this host, or once
  // after that token was refused and replaced.
  Answer send(const issuer::Call& call, const Secret& input = {});

  // With the secret in place of the token.
  Answer send_with_secret(const issuer::Call& call);

  // For a success that lacks `what`.
  [[nodiscard]] issuer::Trouble lacks(std::string_view what) const;

 private:
  host::Connections& connections_;
  const config::App& app_;
  token::CredentialPtr credential_;
  Secret token_;
};

inline Error error_of(const issuer::Trouble& trouble) { return {trouble.exit(), trouble.message}; }

}  // namespace wxtoken::platform
