#include "sim/links.hpp"

#include "base/text.hpp"
#include "sim/referee.hpp"

namespace wxtoken::sim {
namespace {

using Delivery = Process::Delivery;
using store::Durability;
using store::Snapshot;

constexpr Millis redis_timeout = 1s;
// The steps on either side of a request to the issuer are few, and they matter most.
constexpr int risk_at_issuer = 15;

class RandomBell final : public store::Doorbell {
 public:
  explicit RandomBell(Process& process) : process_(process) {}

  bool wait(Millis limit) override {
    const bool rings = process_.world.dice.one_in(8);
    process_.sleep(rings ? limit / 2 : limit);
    return rings;
  }

 private:
  Process& process_;
};

// Each store's part of a swap, with a line in the trace if it wrote.
Snapshot traced_swap(World& world, std::string_view who, store::Store& store, const std::string& key,
                     const std::optional<std::string>& expected, const std::string& value, Millis keep) {
  Snapshot after = store.swap(key, expected, value, keep, Durability::relaxed);
  if (world.traced && after.value == value && key != world.token_keys.history) {
    world.note(who, "writes {}{}:{}", &store == &world.redis.primary() ? "" : "local ", key,
               key == published_key ? value : readable(value, after.now - world.now()));
  }
  return after;
}

std::optional<std::string> spend(World& world, std::string_view who, const Request& request) {
  const Rotation::Use use{request.announced_at, request.had_access_token};
  const bool was_revoked = world.rotation.is_revoked();
  std::optional<std::string> successor = world.rotation.spend(request.refresh_token, use);
  if (successor) world.event(who, "refresh token: rotated");
  if (!was_revoked && world.rotation.is_revoked()) check_lost_grant(world, who, request.refresh_token, use);
  return successor;
}

issuer::Fetched answer(World& world, std::string_view who, Request& request) {
  const bool errs = world.dice.per_mille(world.faults.issuer_error);
  if (errs && world.dice.one_in(3)) {
    world.event(who, "fault: the issuer refused a host");
    return issuer::Trouble{.message = "errcode 40164", .refusal = true, .nothing_issued = true};
  }
  std::optional<std::string> successor = "";
  if (world.setup.rules.consumes_input) successor = spend(world, who, request);
  if (!successor) {
    return issuer::Trouble{.message = "invalid_grant",
                           .cause = "invalid_grant",
                           .errcode = "invalid_grant",
                           .refusal = true,
                           .nothing_issued = true,
                           .ends_grant = true};
  }
  issuer::Fetched outcome = world.authority.serve(request);
  if (auto* issued = std::get_if<issuer::Issued>(&outcome)) {
    issued->refresh_token = Secret{*successor};
    world.note(who, "is issued {} for {}s", issued->token.reveal(), whole_seconds(issued->lifetime));
  }
  if (!errs) return outcome;
  world.event(who, "fault: the issuer failed after doing the work");
  return issuer::Trouble{.message = "errcode -1", .concerns_fleet = true};
}

}  // namespace

std::unique_ptr<store::Doorbell> Link::listen(const std::string& /*channel*/) {
  return std::make_unique<RandomBell>(process_);
}

// Like the real client, it repeats a command once if there is time.
RedisLink::Reply RedisLink::call(const std::string& key, const std::function<Reply()>& command) {
  const LocalTime asked = process_.now();
  for (int tries = asked < retry_until_ ? 2 : 1; tries > 0 && process_.step(); --tries) {
    const auto reply = std::make_shared<Reply>();
    const Delivery delivery = process_.send(world_.faults.redis, process_.host.without_redis_until, redis_timeout,
                                            [reply, command, &world = world_] {
                                              *reply = command();
                                              reply->served_at = world.now();
                                            });
    if (delivery != Delivery::answered || !process_.step()) continue;
    reply->snapshot.asked = asked;
    Dealings& dealings = process_.dealings;
    if (!is_record(key)) dealings.publishing = key == published_key;
    if (is_record(key) && reply->confirmed && !dealings.publishing) {
      dealings.shared.record = reply->snapshot.value.value_or("");
      dealings.shared.at = reply->served_at;
      dealings.store_clock = reply->snapshot.now;
      dealings.read_lagging = reply->lagging;
      dealings.on_copy = false;
    }
    return std::move(*reply);
  }
  process_.dealings.redis_failed = true;
  throw Outage("Redis is unavailable");
}

Snapshot RedisLink::read(const std::string& key) {
  return call(key, [&redis = world_.redis, key] { return Reply{redis.primary().read(key)}; }).snapshot;
}

Snapshot RedisLink::swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                         Millis keep, Durability durability) {
  if (!process_.host.may_write) throw Error(Exit::config, "Redis refuses this user's writes");
  Reply reply = call(key, [=, &world = world_, who = process_.name, breaks_in = process_.dealings.breaks_in] {
    if (key == published_key) check_publishing(world, who, expected, value);
    Snapshot after = traced_swap(world, who, world.redis.primary(), key, expected, value, keep);
    if (breaks_in && after.value == value) world.lock_broken_at = world.now();
    const bool confirmed = durability == Durability::relaxed || after.value != value || world.redis.confirm();
    return Reply{std::move(after), confirmed};
  });
  Dealings& dealings = process_.dealings;
  if (!reply.confirmed) {
    dealings.redis_failed = true;
    process_.sleep(redis_timeout);
    throw Error(Exit::unavailable, "no replica confirmed a write");
  }
  if (key == refresh_token_key) dealings.refresh_token_written_at = reply.served_at;
  if (key == world_.token_keys.renewal.lease) dealings.shared.locked_at = reply.served_at;
  if (is_record(key) && reply.snapshot.value == value) {
    if (Request* request = std::exchange(dealings.to_report, nullptr)) request->reported_at = dealings.shared.at;
    const Secret dead{dealings.probed_dead};
    if (!dead.empty() && contains(value, R"("dead":")" + dead.fingerprint())) {
      world_.marked_dead_at.emplace(dead.reveal(), dealings.shared.at);
    }
  }
  return std::move(reply.snapshot);
}

std::optional<Snapshot> RedisLink::peek(const std::string& key) {
  std::optional<Snapshot> snapshot;
  if (!process_.host.reads_replica) return snapshot;
  best_effort([&] {
    Reply reply = call(key, [&redis = world_.redis, key] {
      return Reply{.snapshot = redis.replica().read(key), .lagging = redis.is_lagging()};
    });
    if (reply.lagging) process_.host.read_lagging_replica_at = world_.now();
    snapshot = std::move(reply.snapshot);
  });
  return snapshot;
}

Snapshot DiskLink::access(const std::string& key, const std::function<Snapshot()>& operation) {
  if (!process_.step()) throw Error(Exit::unavailable, "killed");
  Snapshot snapshot = operation();
  snapshot.asked = process_.now();
  if (is_record(key)) {
    process_.dealings.copy = {snapshot.value.value_or(""), world_.now(), world_.now()};
    process_.dealings.on_copy = true;
  }
  return snapshot;
}

Snapshot DiskLink::read(const std::string& key) {
  return access(key, [&] { return process_.host.disk.read(key); });
}

Snapshot DiskLink::swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                        Millis keep, Durability /*durability*/) {
  Snapshot after =
      access(key, [&] { return traced_swap(world_, process_.name, process_.host.disk, key, expected, value, keep); });
  if (key == refresh_token_key && after.value == value) {
    const std::string token = Json::parse(value).value_or(Json{})["value"].string().value_or("");
    world_.rotation.on_disk[token].emplace(process_.host.name, world_.now());
  }
  return after;
}

Delivery IssuerLink::send(Millis timeout, const std::function<void()>& serve) {
  if (!process_.step(risk_at_issuer)) return Delivery::never_sent;
  const Delivery delivery = process_.send(world_.faults.issuer, process_.host.without_issuer_until, timeout, serve);
  process_.step(risk_at_issuer);
  return delivery;
}

issuer::Fetched IssuerLink::fetch_ticket(const issuer::FetchOptions& options) {
  world_.event(process_.name, "fetch: a ticket");
  const auto reply = std::make_shared<issuer::Fetched>();
  const auto serve = [reply, &authority = world_.authority, token = options.access_token] {
    *reply = authority.serve_ticket(token.reveal());
  };
  if (send(options.timeout, serve) == Delivery::answered) return *reply;
  return issuer::Trouble{.message = "no reply", .network = true};
}

issuer::Fetched IssuerLink::fetch(const issuer::FetchOptions& options) {
  if (for_ticket_) return fetch_ticket(options);
  Dealings& dealings = process_.dealings;
  const Sighting& basis = dealings.on_copy ? dealings.copy : dealings.shared;
  Request& request =
      world_.authority.post({.sender = sender_,
                             .forced = options.forced,
                             .replacing = options.forced || world_.setup.rules.refetch == rules::Refetch::replaces,
                             .known = basis.record,
                             .decided_at = basis.locked_at,
                             .announced_at = basis.at});
  if (world_.setup.rules.consumes_input) {
    const Json record = Json::parse(basis.record).value_or(Json{});
    request.refresh_token = options.input.reveal();
    request.announced_at = dealings.refresh_token_written_at;
    request.had_access_token = world_.authority.works(record["value"].string().value_or("")) &&
                               record["expires_at"].integer() > (dealings.store_clock + 2s).time_since_epoch().count();
  }
  world_.event(process_.name, request.replacing ? "fetch: replacing" : "fetch: harmless");

  if (++dealings.fetches > 4) world_.violation(process_.name, broken::fetch_limit, "its fifth");
  if (world_.dice.per_mille(world_.faults.eviction)) {
    world_.event("", "fault: Redis evicted everything in mid-fetch");
    world_.redis.flush();
    world_.marked_dead_at.clear();
  }

  const auto reply = std::make_shared<std::optional<issuer::Fetched>>();
  const Delivery delivery = send(options.timeout, [reply, &request, &world = world_, who = process_.name] {
    *reply = answer(world, who, request);
  });
  dealings.requests.push_back(&request);
  dealings.to_report = reply->has_value() && request.replacing ? &request : nullptr;
  dealings.redis_failed = false;

  issuer::Fetched outcome =
      issuer::Trouble{.message = "no reply", .network = true, .nothing_issued = delivery == Delivery::never_sent};
  if (delivery == Delivery::answered) outcome = reply->value();
  const auto* trouble = std::get_if<issuer::Trouble>(&outcome);
  request.issued_nothing = trouble != nullptr && trouble->nothing_issued;
  return outcome;
}

issuer::Verdict IssuerLink::probe(const Secret& token, Millis timeout) {
  using issuer::Liveness;
  const auto liveness = std::make_shared<Liveness>();
  const auto serve = [liveness, &authority = world_.authority, token] { *liveness = authority.probe(token.reveal()); };
  if (send(timeout, serve) != Delivery::answered) return {Liveness::unknown, "no reply"};
  world_.event(process_.name, *liveness == Liveness::alive ? "probe: alive" : "probe: dead");
  process_.dealings.probed_alive = *liveness == Liveness::alive;
  if (*liveness == Liveness::dead) process_.dealings.probed_dead = token.reveal();
  return {*liveness};
}

}  // namespace wxtoken::sim
