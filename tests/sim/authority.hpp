#pragma once

#include <deque>
#include <map>
#include <optional>

#include "issuer/issuer.hpp"
#include "sim/scheduler.hpp"
#include "sim/setup.hpp"

// The issuer's side of a run, and the truth about each request and token. All times are the scheduler's.

namespace wxtoken::sim {

constexpr Millis never = Millis::max();

struct Request {
  enum class Sender { automatic, operator_by_force, outsider };

  Sender sender = Sender::automatic;
  bool forced = false;
  bool replacing = false;
  std::string known;      // the record that its sender went by
  Millis decided_at{};    // when it read that
  Millis announced_at{};  // when it last read or wrote the record before sending
  std::string refresh_token;
  bool had_access_token = false;
  bool issued_nothing = false;  // and its sender was told so
  bool unnoted = false;        // its sender was killed or paused, or keeps no copy, so its host may not have counted it
  bool overtaken = false;      // it reached the issuer after one that was decided on later
  Millis reported_at = never;  // when its sender, knowing that it had arrived, could tell Redis
};

struct Life {
  std::string token;
  const Request* minted_by = nullptr;
  Millis minted_at{};
  Millis expires_at{};
  Millis dies_at{};  // sooner, if it was replaced or revoked
  bool revoked = false;
  std::vector<Millis> found_alive_at;  // by probes
  Millis believed_until{};             // by anyone who first saw it late in its life, and was told a full lifetime
};

class Authority {
 public:
  Authority(const Scheduler& scheduler, const Setup& setup);

  /// Takes note of a request that may or may not arrive. The reference stays valid.
  Request& post(Request request) { return requests_.emplace_back(std::move(request)); }
  issuer::Fetched serve(Request& request);
  issuer::Fetched serve_ticket(const std::string& token);
  issuer::Liveness probe(const std::string& token);

  /// Another program fetches, where that replaces the token.
  void serve_outsider();
  /// Ends the newest token at once.
  void revoke();

  [[nodiscard]] bool works(const std::string& token) const;
  /// The latest end that a reply has claimed for this ticket. Zero if it was never issued.
  [[nodiscard]] Millis claimed_end_of(const std::string& ticket) const;
  /// In the order of issue.
  [[nodiscard]] const std::vector<Life>& lives() const { return lives_; }
  [[nodiscard]] const std::deque<Request>& requests() const { return requests_; }

 private:
  test::Grant grant(bool forced);

  const Scheduler& scheduler_;
  Provider provider_;
  bool returns_revoked_;
  test::IssuerModel model_;
  std::deque<Request> requests_;
  std::vector<Life> lives_;
  std::map<std::string, Millis> ticket_ends_;
  Millis latest_decision_{};
};

}  // namespace wxtoken::sim
