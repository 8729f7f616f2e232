#pragma once

#include <variant>

#include "issuer/provider.hpp"

// How long a token lives, by its reply and the config. No I/O.
namespace wxtoken::issuer {

// Why the reply does not settle the lifetime.
struct LifetimeFlaw {
  std::string flaw;    // follows "the reply"
  std::string advice;  // names the key that settles it
};

// `value` is what the reply has at `grant.expires_in_at`: a length of time, or a point in time, which is compared with
// `now`. The result is from a second to a year, or else `grant.lifetime`, and never more than that.
std::variant<Millis, LifetimeFlaw> read_lifetime(const Json& value, const Grant& grant, StoreTime now);

}  // namespace wxtoken::issuer
