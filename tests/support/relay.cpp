#include "support/relay.hpp"

#include "support/text.hpp"
#include "support/wait.hpp"

namespace wxtoken::test {

Relay::Relay(int server_port)
    : server_port_(server_port), server_([this](const Descriptor& client) { serve(client); }) {}

void Relay::blackhole() {
  const std::scoped_lock lock(mutex_);
  blackholed_ = true;
}

void Relay::delay(std::chrono::milliseconds one_way) {
  const std::scoped_lock lock(mutex_);
  delay_ = one_way;
}

void Relay::arm(Trap trap) {
  const std::scoped_lock lock(mutex_);
  trap_ = std::move(trap);
}

void Relay::restore() {
  server_.start();
  const std::scoped_lock lock(mutex_);
  blackholed_ = false;
  delay_ = {};
  trap_ = {};
  ++restores_;
}

int Relay::caught() const {
  const std::scoped_lock lock(mutex_);
  return caught_;
}

std::string Relay::sent() const {
  const std::scoped_lock lock(mutex_);
  return sent_;
}

void Relay::serve(const Descriptor& client) {
  const Descriptor server = connect_to(server_port_);
  if (!server) return;
  Action action = Action::pass;
  bool was_asked = false;
  const auto on_request = [&](const std::string& bytes) {
    was_asked = true;
    if (const Action next = inspect(bytes); action == Action::pass) action = next;
    if (action == Action::drop_reply || action == Action::stall_reply) return admit(client, false, false);
    const Action now = std::exchange(action, Action::pass);
    return admit(client, now == Action::drop_request, now == Action::stall_request);
  };
  const auto on_reply = [&](const std::string& /*bytes*/) {
    if (std::exchange(was_asked, false)) ++round_trips_;
    const Action now = std::exchange(action, Action::pass);
    return admit(client, now == Action::drop_reply, now == Action::stall_reply);
  };
  forward(client, server, on_request, on_reply);
}

Relay::Action Relay::inspect(const std::string& request) {
  const std::scoped_lock lock(mutex_);
  sent_ += request;
  if (trap_.times == 0 || !contains(request, trap_.text)) return Action::pass;
  --trap_.times;
  return trap_.action;
}

// Waits until some bytes may travel on, or returns false if they never will.
bool Relay::admit(const Descriptor& client, bool drop, bool stall) {
  std::unique_lock lock(mutex_);
  if (drop || stall) ++caught_;
  if (drop) return false;
  for (const int restores = restores_; blackholed_ || (stall && restores_ == restores); lock.lock()) {
    lock.unlock();
    let_pass(10ms);
    if (hung_up(client)) return false;
  }
  const auto delay = delay_;
  lock.unlock();
  let_pass(delay);
  return true;
}

}  // namespace wxtoken::test
