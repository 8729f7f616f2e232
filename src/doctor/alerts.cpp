#include "doctor/alerts.hpp"

#include <fmt/core.h>

#include "notify/channel.hpp"
#include "notify/robot.hpp"
#include "status/secret_access.hpp"

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

Check send_test_to(notify::Channel& channel, const config::Config& config, const config::Receiver& receiver) {
  const auto refusal = channel.post(notify::test_message(config.host, notify::text_rules(receiver.format)));
  if (refusal) return {failed, receiver.name, "the test message was not delivered: " + *refusal};
  return {ok, receiver.name, "it accepted a test message"};
}

Check check_receiver(host::Connections& connections, const config::Receiver& receiver, bool store_works,
                     bool send_test) {
  try {
    notify::Channel channel(connections, receiver);
    if (send_test) return send_test_to(channel, connections.config(), receiver);
    if (const auto failure = channel.failure(store_works)) {
      return {failed, receiver.name, fmt::format("{} could not deliver an alert: {}", failure->host, failure->message)};
    }
    return {ok, receiver.name, "its URL is well formed; `wxtoken doctor --notify` sends a test message"};
  } catch (const Error& error) {
    if (send_test || !status::may_be_only_for_the_timer(receiver.url)) return {failed, receiver.name, error.what()};
    return {warning, receiver.name, fmt::format("{}; the user who runs `wxtoken refresh` needs it", error.what())};
  }
}

}  // namespace

Checks check_alerts(host::Connections& connections, bool store_works, bool send_test) {
  const std::vector<config::Receiver>& receivers = connections.config().receivers;
  if (receivers.empty() && send_test)
    return {{failed, "notify", "there is no receiver to test: add a [[notify]] table"}};
  Checks checks;
  for (const config::Receiver& receiver : receivers) {
    checks.push_back(check_receiver(connections, receiver, store_works, send_test));
  }
  return checks;
}

}  // namespace wxtoken::doctor
