#include "redis/replicas.hpp"

#include <fmt/core.h>

namespace wxtoken::redis {
namespace {

// Nothing if the server lacks the command.
std::optional<Reply> call_if_offered(Connection& server, const Command& command, Millis blocks_for = {}) {
  Reply reply = std::move(server.send({&command, 1}, blocks_for).front());
  if (!reply.is_error()) return reply;
  if (is_missing_command(reply.text)) return std::nullopt;
  throw_refusal(reply.text, server.name(), command.front());
}

bool has_known_replica(Connection& primary) {
  const std::optional<Reply> role = call_if_offered(primary, {"ROLE"});
  if (role && (*role)[0].text != "master") throw deposed(primary);
  return role && lists_live_replica(*role);
}

void await_on(Connection& primary, const Options& options) {
  if (!options.wait_replicas && !has_known_replica(primary)) return;
  const std::int64_t wanted = options.wait_replicas.value_or(1);
  const Command wait{"WAIT", std::to_string(wanted), std::to_string(options.timeout.count())};
  const std::optional<Reply> confirmed = call_if_offered(primary, wait, options.timeout);
  if (!confirmed && options.wait_replicas) {
    throw Error(Exit::config,
                primary.name() + " has no WAIT, so no replica can confirm a write: remove redis.wait_replicas");
  }
  if (confirmed && confirmed->integer < wanted) {
    throw Error(Exit::unavailable,
                fmt::format("only {} of {} Redis replicas confirmed a write within {}: check them, or lower "
                            "redis.wait_replicas",
                            confirmed->integer, wanted, format_duration(options.timeout)));
  }
}

}  // namespace

void await_replicas(Client& client) {
  const Options& options = client.options();
  if (options.wait_replicas.value_or(options.shape == Options::Shape::single ? 0 : 1) == 0) return;
  client.on_last_connection([&](Connection& primary) { await_on(primary, options); });
}

std::vector<std::string> missing_replica_commands(Connection& primary) {
  const std::vector<Command> trials{{"ROLE"}, {"WAIT", "0", "1"}};
  const std::vector<Reply> replies = primary.send(trials);
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (replies[i].is_error() && is_missing_command(replies[i].text)) missing.push_back(trials[i].front());
  }
  return missing;
}

}  // namespace wxtoken::redis
