#pragma once

#include <cstddef>
#include <string>
#include <variant>

#include "base/error.hpp"
#include "base/secret.hpp"
#include "base/time.hpp"

// An issuer as the token protocol sees it.
namespace wxtoken::issuer {

struct Issued {
  Secret token;
  Millis lifetime;
  Secret refresh_token;  // if the reply has one
};

// Why a fetch gave nothing. The texts are free of secrets.
struct Trouble {
  std::string message;   // what failed, why, and what to do
  std::string cause;     // of an error reply: the message without what to do
  Secret refresh_token;  // in a reply that is otherwise of no use
  bool network = false;  // the issuer could not be reached, or did not reply
  std::string errcode;
  std::string rid;
  std::string ip;  // ours, as the issuer saw it

  bool refusal = false;         // asking again at once will not help
  bool nothing_issued = false;  // proven; otherwise the request may have replaced the token
  bool concerns_fleet = false;  // other hosts would fare no better
  bool dead_token = false;      // the access token that a ticket fetch carried
  bool ends_grant = false;      // the refresh token that it carried will never work
  bool quota = false;           // refused because of a quota or a rate limit
  Millis wait{};                // that the issuer named

  [[nodiscard]] Exit exit() const { return refusal ? Exit::refused : Exit::unavailable; }
};

using Fetched = std::variant<Issued, Trouble>;

struct FetchOptions {
  bool forced = false;
  std::size_t endpoint = 0;  // counts round the list
  Millis timeout{};
  Secret access_token;  // of the parent
  Secret input;         // a stored value that the call names, such as {refresh_token}
  std::string merchant;
};

enum class Liveness { alive, dead, unknown };

struct Verdict {
  Liveness liveness = Liveness::unknown;
  std::string why_unknown;
  bool quota = false;          // unknown, since the probe was refused because of a quota or a rate limit
  bool concerns_host = false;  // unknown, but another host may reach the issuer, or be let in
};

// The source of one token or one ticket.
class Issuer {
 public:
  virtual ~Issuer() = default;

  // Does all that can fail or be slow before a fetch. Throws Exit::config if this host cannot fetch.
  virtual void prepare() = 0;
  // Sixteen bits that tell this secret from a corrected one, and are too few to help anyone guess it.
  virtual std::string secret_digest() = 0;
  // Sends one request at most. It throws only if nothing was sent.
  virtual Fetched fetch(const FetchOptions& options) = 0;
  virtual Verdict probe(const Secret& token, Millis timeout) = 0;
};

}  // namespace wxtoken::issuer
