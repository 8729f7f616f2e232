#pragma once

#include "issuer/issuer.hpp"
#include "issuer/request.hpp"

// What an issuer's reply means. No I/O.
namespace wxtoken::issuer {

constexpr std::size_t max_token_bytes = 16'384;

// A reply, with all that is needed to judge it and to keep secrets out of what is said about it.
struct Exchange {
  const Provider& provider;
  std::string origin;  // the host that was asked
  Credentials credentials;
  net::Response response;
};

// The failure that any reply reports by its delivery, its status or its error code.
std::optional<Trouble> read_trouble(const Exchange& exchange);

// A token is 1 to 16,384 visible ASCII characters, and lives as issuer/lifetime.hpp says.
Fetched read_grant(const Exchange& exchange, const Grant& grant, StoreTime now);

Verdict read_probe(const Exchange& exchange, const Probe& probe);

}  // namespace wxtoken::issuer
