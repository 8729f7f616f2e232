#include "redis/client.hpp"

#include <algorithm>

#include "base/system.hpp"

namespace wxtoken::redis {
namespace {

constexpr int max_redirects = 8;
constexpr std::size_t pipeline_depth = 500;
constexpr Millis wait_for_busy_server = 3s;
constexpr Millis brief_pause = 100ms;
constexpr Millis sentinel_answer_lasts = 1s;

}  // namespace

struct Client::Batch {
  std::span<const Request> requests;
  std::vector<std::optional<Reply>> replies{requests.size()};
  std::map<std::size_t, net::Address> detours;  // from ASK
  bool server_is_busy = false;
  // A connection that has worked may have gone stale, or lost one reply, while the server is well. Or its server was
  // demoted, and the same name leads to the new primary by now.
  bool may_reconnect = false;

  [[nodiscard]] bool done() const {
    return std::ranges::all_of(replies, [](const auto& reply) { return reply.has_value(); });
  }
};

Client::Client(Options options) : options_(std::move(options)) {}

std::vector<Reply> Client::run(std::span<const Request> requests, LocalTime retry_until) {
  System& system = real_system();
  const LocalTime started = system.now();
  const Millis time_left = retry_until - started;
  const bool may_wait = time_left > 0ms;
  std::int64_t retries = may_wait ? options_.retries : std::min<std::int64_t>(options_.retries, 1);
  const Millis interval = may_wait ? options_.retry_interval : 0ms;
  // Retries have a time limit too, so a server that used up its whole timeout is not waited for again.
  const Millis window = std::clamp(time_left, 0ms, interval * retries) + brief_pause;
  const Millis window_if_busy = std::min(time_left, std::max(window, wait_for_busy_server));
  std::size_t other_seeds = options_.shape == Options::Shape::cluster ? options_.addresses.size() - 1 : 0;

  Batch batch{.requests = requests, .may_reconnect = may_wait && !connections_.empty()};
  while (!batch.done()) {
    try {
      exchange(batch);
    } catch (const Outage&) {
      const bool seed_failed = last_used_ == home_;
      forget_routes();
      batch.detours.clear();
      const Millis spent = system.now() - started;
      if (std::exchange(batch.may_reconnect, false)) continue;
      if (seed_failed && other_seeds > 0) {
        --other_seeds;
      } else if (batch.server_is_busy && spent < window_if_busy) {
        system.sleep(brief_pause);
      } else if (retries-- > 0 && spent < window) {
        system.sleep(interval);
      } else {
        throw;
      }
    }
  }
  std::vector<Reply> replies;
  replies.reserve(requests.size());
  for (auto& reply : batch.replies) replies.push_back(std::move(reply).value_or(Reply{}));
  return replies;
}

Reply Client::call(const Request& request, LocalTime retry_until) {
  Reply reply = std::move(run({&request, 1}, retry_until).front());
  if (reply.is_error()) throw_refusal(reply.text, connection(last_used_).name(), request.key);
  return reply;
}

// Sends all that is unanswered, and follows redirects.
void Client::exchange(Batch& batch) {
  batch.server_is_busy = false;
  for (int hop = 0; !batch.done(); ++hop) {
    if (hop > max_redirects) throw Outage("the Redis Cluster is unavailable: its nodes redirect in a circle");
    std::map<net::Address, std::vector<std::size_t>> by_node;
    for (std::size_t i = 0; i < batch.requests.size(); ++i) {
      if (batch.replies[i]) continue;
      const auto owner = owners_.find(batch.requests[i].key);
      const net::Address& usual = owner != owners_.end() ? owner->second : home();
      const net::Address node = batch.detours.contains(i) ? batch.detours.at(i) : usual;
      auto& indices = by_node[node];
      indices.push_back(i);
      if (indices.size() == pipeline_depth) exchange_with(node, std::exchange(indices, {}), batch);
    }
    for (const auto& [node, indices] : by_node) exchange_with(node, indices, batch);
  }
}

void Client::exchange_with(const net::Address& node, const std::vector<std::size_t>& indices, Batch& batch) {
  std::vector<Command> commands;
  for (const std::size_t i : indices) {
    if (batch.detours.contains(i)) commands.push_back({"ASKING"});
    commands.push_back(batch.requests[i].command);
  }
  last_used_ = node;
  Connection& server = connection(node);
  std::vector<Reply> replies = server.send(commands);

  auto next = replies.begin();
  for (const std::size_t i : indices) {
    // If ASKING itself was refused, that is the answer.
    const bool asked = batch.detours.erase(i) > 0;
    Reply& reply = asked && !next->is_error() ? *std::next(next) : *next;
    next += asked ? 2 : 1;

    const std::string_view error = reply.is_error() ? std::string_view(reply.text) : "";
    const bool in_cluster = options_.shape == Options::Shape::cluster;
    const bool may_find_primary = options_.shape != Options::Shape::single || batch.may_reconnect;
    if (const auto redirect = in_cluster ? parse_redirect(error, node) : std::nullopt) {
      (redirect->once ? batch.detours[i] : owners_[batch.requests[i].key]) = redirect->to;
    } else if (is_passing(error) || error.starts_with("NOAUTH")) {
      batch.server_is_busy = true;
      throw_refusal(error, server.name(), batch.requests[i].key);
    } else if (may_find_primary && (is_read_only(error) || error.starts_with("MOVED"))) {
      throw deposed(server);
    } else {
      batch.replies[i] = std::move(reply);
    }
  }
}

void Client::follow_sentinels() {
  if (options_.shape != Options::Shape::sentinel || !home_) return;
  if (real_system().now() < home_found_at_ + sentinel_answer_lasts) return;
  // Silent Sentinels are no reason to leave a primary that works.
  best_effort([&] {
    if (sentinels_.primary_address() != home_) forget_routes();
  });
  home_found_at_ = real_system().now();
}

std::vector<net::Address> Client::nodes(bool with_replicas) {
  if (options_.shape != Options::Shape::cluster) return {home()};
  const Reply table = call({"CLUSTER NODES", {"CLUSTER", "NODES"}});
  return parse_cluster_nodes(table.text, last_used_, !with_replicas);
}

const net::Address& Client::home() {
  if (home_) return *home_;
  if (options_.shape != Options::Shape::sentinel) {
    return home_.emplace(options_.addresses[seed_++ % options_.addresses.size()]);
  }
  Connection primary = sentinels_.connect_to_primary();
  home_found_at_ = real_system().now();
  const net::Address& address = home_.emplace(primary.address());
  connections_.insert_or_assign(address, std::move(primary));
  return address;
}

Connection& Client::connection(const net::Address& node) {
  return connections_.try_emplace(node, node, options_).first->second;
}

void Client::forget_routes() {
  home_.reset();
  owners_.clear();
  connections_.clear();
}

}  // namespace wxtoken::redis
