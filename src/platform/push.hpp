// What a push says, and whether it comes from the issuer. No I/O.
#pragma once

#include <variant>

#include "base/secret.hpp"
#include "issuer/platform.hpp"

namespace wxtoken::platform {

// As it arrives.
struct Push {
  std::string timestamp;
  std::string nonce;
  std::string signature;  // msg_signature, which covers the body
  std::string body;
};

struct PushKeys {
  Secret token;
  std::vector<Secret> aes_keys;  // decoded, the current one first
  std::string receiver;          // the platform's appid
};

struct Event {
  enum class Kind { other, malformed, ticket, code, leave };

  Kind kind = Kind::other;
  StoreTime at;          // on the issuer's clock; zero if the push does not say
  Secret value;          // the ticket or the code
  std::string merchant;  // a code may come without one
  StoreTime expires_at;  // of the code; zero if the push does not say
};

// Why a push is not from the issuer, or not for this platform.
struct Forgery {
  std::string_view reason;
};

std::variant<Event, Forgery> read_push(const Push& push, const issuer::PushFormat& format, const PushKeys& keys);

// A decrypted message. One that lacks what its type needs is of the kind `other`.
Event read_event(std::string_view xml, const issuer::PushFormat& format);

// Whether this can be a ticket, a code or a refresh token.
bool is_usable(const Secret& value);

// A time that the issuer gives in seconds since 1970. Zero if it cannot be one.
StoreTime time_from(std::optional<std::int64_t> seconds);

}  // namespace wxtoken::platform
