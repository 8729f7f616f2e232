#include "store/redis_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/system.hpp"
#include "base/text.hpp"
#include "redis/replicas.hpp"

namespace wxtoken::store {
namespace {

using redis::Reply;

// Command names and KEYS[1] are literal, because cloud proxies inspect the text.
constexpr std::string_view read_script =
    "local t=redis.call('TIME') return {t[1],t[2],redis.call('PTTL',KEYS[1]),redis.call('GET',KEYS[1])}";

// ARGV: "" for a missing key or "=" and the expected value; the new value; its lifetime, or "". A repeated swap writes
// again, so that a WAIT on the new connection has something to wait for.
constexpr std::string_view swap_script =
    "local v=redis.call('GET',KEYS[1]) "
    "if (v and '='..v or '')==ARGV[1] or v==ARGV[2] then "
    "if ARGV[3]=='' then redis.call('SET',KEYS[1],ARGV[2]) else redis.call('SET',KEYS[1],ARGV[2],'PX',ARGV[3]) end "
    "end ";

redis::Request read_request(const std::string& key) { return {key, {"EVAL", std::string(read_script), "1", key}}; }

Snapshot snapshot_of(const Reply& reply, LocalTime asked) {
  constexpr std::int64_t year_9999 = 253'402'300'799;
  const std::int64_t seconds = parse_integer(reply[0].text).value_or(-1);
  const std::int64_t micros = parse_integer(reply[1].text).value_or(-1);
  if (seconds < 0 || seconds > year_9999 || micros < 0 || reply.items.size() != 4) {
    throw Outage("Redis is unavailable: its reply makes no sense");
  }
  Snapshot snapshot{.now = StoreTime{std::chrono::seconds{seconds} + Millis{micros / 1000}}, .asked = asked};
  if (reply[2].integer >= 0) snapshot.ttl = Millis{reply[2].integer};
  if (reply[3].type == Reply::Type::text) snapshot.value = reply[3].text;
  return snapshot;
}

std::string escape_glob(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (contains(R"(\*?[])", {&c, 1})) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

Reply scan(redis::Connection& node, const std::string& cursor, const std::string& prefix) {
  try {
    return node.call({"SCAN", cursor, "MATCH", escape_glob(prefix) + "*", "COUNT", "5000"});
  } catch (const Outage&) {
    throw Error(Exit::unavailable,
                node.name() + " did not answer SCAN, which a proxy may lack: ask for each lock by its name");
  }
}

class Subscription final : public Doorbell {
 public:
  Subscription(redis::Client& client, const std::string& channel) {
    const bool subscribed =
        best_effort([&] { connection_.emplace(client.last_used(), client.options()).call({"SUBSCRIBE", channel}); });
    if (!subscribed) connection_.reset();
  }

  bool wait(Millis limit) override {
    if (!connection_) {
      real_system().sleep(limit);
      return false;
    }
    try {
      return connection_->receive(real_system().now() + limit).has_value();
    } catch (const Error&) {
      connection_.reset();
      return true;
    }
  }

 private:
  std::optional<redis::Connection> connection_;
};

}  // namespace

Snapshot RedisStore::run_script(const redis::Request& request) {
  const LocalTime asked = real_system().now();
  return snapshot_of(client_.call(request, retry_until_), asked);
}

Snapshot RedisStore::read(const std::string& key) { return run_script(read_request(key)); }

std::vector<std::optional<Snapshot>> RedisStore::read_many(const std::vector<std::string>& keys) {
  std::vector<redis::Request> requests(keys.size());
  std::ranges::transform(keys, requests.begin(), read_request);
  const LocalTime asked = real_system().now();
  std::vector<std::optional<Snapshot>> snapshots;
  for (const Reply& reply : client_.run(requests, retry_until_)) {
    snapshots.push_back(reply.is_error() ? std::nullopt : std::optional{snapshot_of(reply, asked)});
  }
  return snapshots;
}

Snapshot RedisStore::swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                          Millis keep, Durability durability) {
  const redis::Command command{"EVAL",
                               std::string(swap_script).append(read_script),
                               "1",
                               key,
                               expected ? "=" + *expected : "",
                               value,
                               keep == forever ? "" : std::to_string(std::max(keep, 1ms).count())};
  if (durability == Durability::relaxed) return run_script({key, command});

  client_.follow_sentinels();
  // Only the connection that wrote can have the write confirmed. If that is lost, the write is repeated on the next.
  for (bool repeated = false;; repeated = true) {
    Snapshot after = run_script({key, command});
    try {
      if (after.value == value) redis::await_replicas(client_);
      return after;
    } catch (const Outage& outage) {
      if (!repeated) continue;
      throw Error(Exit::unavailable, fmt::format("no replica confirmed a write, as {}: behind a proxy that lacks WAIT, "
                                                 "set redis.wait_replicas = 0",
                                                 outage.what()));
    }
  }
}

std::vector<std::string> RedisStore::list(const std::string& prefix) {
  std::set<std::string> keys;
  for (const net::Address& node : client_.nodes(/*with_replicas=*/false)) {
    redis::Connection connection(node, client_.options());
    std::string cursor = "0";
    do {
      const Reply page = scan(connection, cursor, prefix);
      for (const Reply& key : page[1].items) keys.insert(key.text);
      cursor = page[0].text;
    } while (cursor != "0" && !cursor.empty());
  }
  return {keys.begin(), keys.end()};
}

std::unique_ptr<Doorbell> RedisStore::listen(const std::string& channel) {
  return std::make_unique<Subscription>(client_, channel);
}

void RedisStore::ring(const std::string& channel) {
  best_effort([&] {
    client_.on_last_connection([&](redis::Connection& server) { return server.call({"PUBLISH", channel, ""}); });
  });
}

std::optional<Snapshot> RedisStore::peek(const std::string& key) {
  std::optional<Snapshot> snapshot;
  if (client_.options().read_from_replica) {
    best_effort([&] {
      const LocalTime asked = real_system().now();
      snapshot = snapshot_of(client_.connect_to_replica().call(read_request(key).command), asked);
    });
  }
  return snapshot;
}

std::optional<Millis> RedisStore::uptime(const std::string& key) {
  std::string info;
  best_effort([&] { info = client_.call({key, {"INFO", "server"}}, no_retries).text; });
  const std::optional<std::int64_t> seconds = parse_integer(redis::info_field(info, "uptime_in_seconds"));
  if (!seconds || *seconds < 0 || *seconds > whole_seconds(forever)) return std::nullopt;
  return std::chrono::seconds{*seconds + 1};
}

}  // namespace wxtoken::store
