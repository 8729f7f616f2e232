#pragma once

#include <string>

#include "rules/rules.hpp"
#include "sim/dice.hpp"
#include "support/issuer_model.hpp"

// What is fixed for the length of one run.
namespace wxtoken::sim {

enum class Provider {
  stable,          // `same`, with a renewal window and a forced call
  wecom,           // `same`, renewed only at its end
  oauth2,          // `adds`
  rotating,        // `adds`, for a refresh token that works once
  classic,         // `replaces`
  single_sign_on,  // `replaces`, with no overlap
};

/// A safeguard that the hosts' Redis connections take out from under the product, to show that the checks notice.
enum class Sabotage {
  none,
  announcement,   // nobody else sees that a replacing request is about to be sent
  late_report,    // nor that one was overtaken
  budget,         // the record forgets what was spent
  refresh_token,  // nobody else sees that a refresh token is about to be used
  confirmation,   // no write waits for the replica
};

struct Setup {
  Provider provider = Provider::stable;
  test::IssuerRules issuer;
  rules::Rules rules;
  bool returns_revoked = false;  // stable_token goes on returning a revoked token, until it is forced
  bool has_ticket = false;
  bool publishes = false;
  Sabotage sabotage = Sabotage::none;
};

/// The real service's numbers, and the default config.
Setup usual_setup(Provider provider);
Setup random_setup(Dice& dice, std::optional<Provider> provider = std::nullopt);
std::string describe(const Setup& setup);

/// How often a message goes wrong, per mille.
struct LineFaults {
  int refused = 0;  // no connection
  int lost_request = 0;
  int late_request = 0;  // it arrives after its sender has given up
  int lost_reply = 0;
  int slow = 0;
};

/// The faults of a run. Each is left out of about half of the runs, since a rare interleaving of two shows best when
/// the others keep out of its way. The default is none.
struct Faults {
  int crash = 0;  // per mille of steps
  int pause = 0;
  LineFaults redis;
  LineFaults issuer;
  int issuer_error = 0;  // per mille of requests
  int eviction = 0;      // of all that Redis holds, while the request is on its way

  bool partitions = false;
  bool flushes = false;
  bool failovers = false;
  bool clock_steps = false;
  bool outsiders = false;  // who fetch or revoke tokens, and break locks open
};

Faults random_faults(Dice& dice);

}  // namespace wxtoken::sim
