#include "sim/authority.hpp"

#include "base/text.hpp"

namespace wxtoken::sim {

Authority::Authority(const Scheduler& scheduler, const Setup& setup)
    : scheduler_(scheduler),
      provider_(setup.provider),
      returns_revoked_(setup.returns_revoked),
      model_([&] { return scheduler.now(); }, setup.issuer) {}

test::Grant Authority::grant(bool forced) {
  const test::Credentials credentials{"app", test::app_secret};
  switch (provider_) {
    case Provider::stable:
      return model_.stable(credentials, forced);
    case Provider::wecom:
      return model_.wecom(credentials);
    case Provider::oauth2:
    case Provider::rotating:
      return model_.oauth2(credentials);
    case Provider::classic:
      return model_.classic(credentials);
    case Provider::single_sign_on:
      break;
  }
  return model_.single_sign_on(credentials);
}

issuer::Fetched Authority::serve(Request& request) {
  const Millis now = scheduler_.now();
  if (request.sender != Request::Sender::outsider) {
    request.overtaken = request.decided_at < latest_decision_;
    latest_decision_ = std::max(latest_decision_, request.decided_at);
  }
  const test::Grant reply = grant(request.forced);
  if (reply.errcode != 0) {
    return issuer::Trouble{.message = "errcode " + std::to_string(reply.errcode),
                           .refusal = true,
                           .nothing_issued = true,
                           .concerns_fleet = true};
  }

  if (lives_.empty() || lives_.back().token != reply.value) lives_.push_back({reply.value, &request, now, now, never});
  for (Life& life : lives_) {
    if (life.dies_at > now) life.dies_at = now + model_.remaining(life.token);
    life.expires_at = std::max(life.expires_at, life.dies_at);
  }
  if (!contains(request.known, reply.value)) lives_.back().believed_until = now + reply.expires_in;
  return issuer::Issued{Secret{reply.value}, reply.expires_in};
}

issuer::Fetched Authority::serve_ticket(const std::string& token) {
  const test::Grant reply = model_.ticket(token, "jsapi");
  if (reply.errcode != 0 || !works(token)) {
    return issuer::Trouble{.message = "errcode 40001", .nothing_issued = true, .dead_token = true};
  }
  ticket_ends_[reply.value] = std::max<Millis>(claimed_end_of(reply.value), scheduler_.now() + reply.expires_in);
  return issuer::Issued{Secret{reply.value}, reply.expires_in};
}

Millis Authority::claimed_end_of(const std::string& ticket) const {
  return ticket_ends_.contains(ticket) ? ticket_ends_.at(ticket) : 0ms;
}

issuer::Liveness Authority::probe(const std::string& token) {
  if (!works(token)) return issuer::Liveness::dead;
  std::ranges::find(lives_, token, &Life::token)->found_alive_at.push_back(scheduler_.now());
  return issuer::Liveness::alive;
}

void Authority::serve_outsider() {
  if (provider_ == Provider::wecom || provider_ == Provider::oauth2 || provider_ == Provider::rotating) return;
  serve(post({.sender = Request::Sender::outsider, .forced = provider_ == Provider::stable}));
}

void Authority::revoke() {
  if (lives_.empty() || !works(lives_.back().token)) return;
  Life& life = lives_.back();
  life.revoked = true;
  life.dies_at = scheduler_.now();
  if (!returns_revoked_) model_.revoke(life.token);
}

bool Authority::works(const std::string& token) const {
  const auto life = std::ranges::find(lives_, token, &Life::token);
  return life != lives_.end() && scheduler_.now() < life->dies_at;
}

}  // namespace wxtoken::sim
