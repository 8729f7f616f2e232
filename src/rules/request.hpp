#pragma once

#include "base/error.hpp"
#include "issuer/issuer.hpp"
#include "rules/record.hpp"

namespace wxtoken::rules {

enum class Purpose {
  get,    // a token that works
  tick,   // whatever is due
  force,  // a new token, although the old one works
};

// Which fetches a command may send.
enum class Permission {
  none,      // it has no secret
  harmless,  // those that replace no token: its host is cut off from the others
  all,
};

// Who has the lock under which a credential is fetched.
enum class Renewal {
  unknown,  // it has not been read
  free,
  under_way,  // another process is fetching
  paused,     // someone took it with `lock --app`
};

// What one command wants of one credential, and what it has met so far.
struct Request {
  Purpose purpose = Purpose::get;
  Millis min_ttl{};
  Secret rejected;        // that the API refused, if not empty
  bool eager = false;     // `refresh --now`
  bool suspect = false;   // there is a sign that the stored token may have died
  bool from_web = false;  // nothing but the probe's word may replace the token, and such probes are rare
  std::string user;       // who forces

  Permission permission = Permission::all;
  Caller caller;
  StoreTime since;  // when it first read the record; what others have done from then on counts as done by it
  Millis time_left = Millis::max() / 2;

  Renewal renewal = Renewal::unknown;
  std::string holder;                // of the renewal lock, in words
  int fetches = 0;                   // that its process has sent for this credential
  bool tried = false;                // to fetch
  bool stored = false;               // a reply of the issuer
  bool cannot_write = false;         // the store has refused what this host knows
  std::optional<Error> fetch_error;  // that the record does not hold, and that ends its fetching
  Secret probed;                     // the token that `probe` is about
  issuer::Verdict probe;
};

}  // namespace wxtoken::rules
