#pragma once

#include "tick/deliveries.hpp"
#include "token/source.hpp"

namespace wxtoken::tick {

// Called from any thread, one call at a time.
struct Observer {
  std::function<void(const Error&)> failed;
  std::function<void(std::size_t done, std::size_t total)> progressed;
  // Optional. Not called for a credential that needs no work.
  std::function<void(const token::Credential&, const token::Outcome&)> worked_on;
  // Optional. It is offered a credential's failure first, and `failed` gets only those that it does not take.
  std::function<bool(const token::Credential&, const Error&)> takes_over;
};

// One run of the timer: renews and publishes what is due, and keeps the host's copies current. Many credentials are
// worked on at once, each after its parent. A failure goes to the observer and stops no other. So does an outage of
// Redis, once, after the work that can be done without it. `eager` is `refresh --now`.
void run(token::Connections& connections, const token::Catalog& catalog, bool eager, const Observer& observer);

// The two halves of `run`, for a caller with more to renew in between. The first starts the commands of outputs, and
// the second waits for them.
void renew(token::Connections& connections, const token::Catalog& catalog, bool eager, const Observer& observer,
           Deliveries& deliveries);
void finish(Deliveries& deliveries, const Observer& observer);

}  // namespace wxtoken::tick
