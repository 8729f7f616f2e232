#pragma once

#include "issuer/reply.hpp"

// What an issuer says about a failure, made safe to show. No I/O.
namespace wxtoken::issuer {

// An issuer may quote our request, in any encoding. So besides the secrets as we know them, this takes out every run of
// token characters that is long enough to be one, and Basic credentials of any length.
std::string redacted(std::string text, const Credentials& credentials);

struct Reason {
  std::string text;  // short, on one line, and without the request id
  std::string rid;   // the id of the request, for the issuer's support
  std::string ip;    // ours, as the issuer saw it
};

// From the provider's `message_at`, or else from where most issuers put it, or else from a body of plain text.
Reason reason_in(const Exchange& exchange, const Json& body);

}  // namespace wxtoken::issuer
