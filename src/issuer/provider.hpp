#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"
#include "net/http.hpp"

// An issuer described as data. The built-in providers, their tickets and `provider = "http"` all take this form, so one
// request builder and one reply reader serve them all.
namespace wxtoken::issuer {

// What a second fetch does to the token of the first.
enum class Refetch {
  same,      // returns it again, until (nearly) its end
  extends,   // returns it again, with a whole new lifetime
  adds,      // issues another, and both live
  replaces,  // kills it, after the overlap
};

// What an error code means to us.
enum class Fault {
  busy,        // the issuer's own trouble, which may have come after it issued a token
  caller,      // this host or this secret is refused, and nothing was issued
  account,     // everyone is refused, and nothing was issued
  dead_token,  // the token that we sent is no longer valid
};

// The advice where there is nothing to do.
constexpr std::string_view retried = "the next `wxtoken refresh` tries again";

struct KnownError {
  std::string_view code;
  Fault fault;
  std::string_view what;    // follows the issuer's name
  std::string_view advice;  // {ip} stands for our address as the issuer saw it
  Millis wait{};            // that the issuer names for this code
};

// Whether a request carries the appid and the secret in an Authorization header.
enum class BasicAuth {
  none,
  plain,         // RFC 7617
  form_encoded,  // each of the two, as RFC 6749 has it
};

// One HTTP request. Its values may hold {appid}, {secret}, {scope}, {token}, {merchant}, and a stored input.
struct Call {
  std::string path;  // follows the endpoint
  net::Pairs query;
  net::Pairs headers;
  std::optional<net::Pairs> form;
  Json json;  // the body, unless null
  BasicAuth basic_auth = BasicAuth::none;
};

// A request that yields a token or a ticket, and how the issuer treats a repeated one.
struct Grant {
  std::string_view noun = "token";  // what it yields
  bool needs_secret = true;         // otherwise it takes the token of its parent
  Call call;
  std::optional<Call> forced;              // makes a `same` issuer replace its token
  std::string token_at = "/access_token";  // JSON pointers
  std::string expires_in_at = "/expires_in";
  std::string refresh_token_at;
  std::vector<std::string> refresh_token_dead_codes;  // besides invalid_grant
  bool consumes_input = false;                        // the issuer may accept its {refresh_token} only once
  Millis retry_within{};                              // or again for this long
  std::optional<Millis> expires_in_unit;              // unset: seconds, unless the number casts doubt on that
  std::optional<Millis> lifetime;  // the most that is believed, and what counts where the reply names none
  Refetch refetch = Refetch::replaces;
  Millis overlap{};
  Millis window{};              // before its end, in which a `same` issuer hands out the next token
  Millis reask_after_report{};  // for one with a small quota: how long reports are ignored once it has returned the
                                // value again
  Millis probe_every = 1min;
  Millis reask = 2min;  // how often a `same` issuer is asked again
};

// A harmless request that tells whether a token still works.
struct Probe {
  Call call;
  std::string url;       // if it is not at the app's endpoints
  std::string alive_at;  // a JSON pointer that only a live token's reply has, and that is not false
};

struct Ticket {
  std::string type;
  Grant grant;
};

struct Platform;

struct Provider {
  std::string title;  // in messages
  std::vector<std::string> endpoints;
  Grant token;
  std::vector<Ticket> tickets;
  std::optional<Probe> probe;
  Call authorize;                            // what a business request adds to carry the token
  std::shared_ptr<const Platform> platform;  // if its accounts act for merchants

  std::string error_at;                             // absent, null or "" there means success
  std::vector<std::string> ok_codes{"0", "false"};  // and so do these
  bool takes_ok_codes = false;                      // from the config
  std::string message_at;
  std::span<const KnownError> errors;
  std::vector<std::string> dead_codes;   // in reply to a request that carried a token
  std::vector<std::string> quota_codes;  // that say we have asked too often
  // Then only its codes count, and a bare HTTP status is some gateway's. Without such a table, an error reply is taken
  // as a refusal of the caller, and HTTP 401 as a dead token.
  bool errors_are_listed = false;

  // The token's grant for an empty `ticket`. Null if there is no such ticket.
  [[nodiscard]] const Grant* grant(std::string_view ticket) const {
    for (const Ticket& known : tickets) {
      if (known.type == ticket) return &known.grant;
    }
    return ticket.empty() ? &token : nullptr;
  }
};

}  // namespace wxtoken::issuer
