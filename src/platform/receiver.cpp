#include "platform/receiver.hpp"

#include <fmt/core.h>

#include "host/connections.hpp"
#include "platform/attempt.hpp"
#include "platform/cipher.hpp"
#include "platform/codes.hpp"
#include "platform/merchant_tokens.hpp"

namespace wxtoken::platform {
namespace {

using enum Receipt::Result;

// The answer is due within 3 s. Once one place has the push, the other is waited for only briefly.
constexpr Millis time_for_both = 1s;
constexpr Millis time_for_either = 2200ms;
constexpr Millis between_looks = 5ms;

constexpr const char* disk_is_late =
    "state_dir was not written in time: check its disk, and look with `lslocks` for a process that keeps it locked";
constexpr const char* redis_is_late = "Redis did not answer in time";

Secret load_aes_key(const SecretSource& source, std::string_view name) {
  const std::optional<Secret> key = decode_key(source.load());
  if (key) return *key;
  throw Error(Exit::config, fmt::format("`{}` is not 43 letters and digits: copy it from the console again", name));
}

std::string describe(const Event& event) {
  if (event.kind == Event::Kind::ticket) return "a verify ticket";
  const std::string who = event.merchant.empty() ? "a merchant" : event.merchant;
  return who + (event.kind == Event::Kind::code ? " has authorised the platform" : " has left the platform");
}

// Stores one event in time.
class Intake {
 public:
  Intake(const config::Config& config, const config::App& app, const Log& log, const Event& event)
      : connections_(config, log), app_(app), event_(event) {}

  Receipt run() {
    if (!connections_.config().redis) {
      Attempt disk([&] { add_to_disk(); }, [&] { follow_up(Reach::shared); }, disk_is_late);
      disk.wait_until(started_ + time_for_either);
      return disk.has_succeeded() ? Receipt{accepted, describe(event_)} : Receipt{unavailable, disk.failure()};
    }
    // Side by side, so that neither holds up the other.
    Attempt disk([&] { add_to_disk(); }, [] {}, disk_is_late);
    Attempt redis([&] { add_to_redis(); }, [&] { follow_up(Reach::shared); }, redis_is_late);
    wait_for(disk, redis);
    if (redis.has_succeeded()) {
      return {accepted, describe(event_) + (disk.has_succeeded() ? "" : "; only Redis has it: " + disk.failure())};
    }
    if (!disk.has_succeeded()) return {unavailable, disk.failure() + "; also, " + redis.failure()};
    Attempt([&] { follow_up(Reach::this_host); }, [] {}, "").wait_until(started_ + time_for_either);
    return {accepted,
            fmt::format("{}; only this host has it until a tick passes it on: {}", describe(event_), redis.failure())};
  }

 private:
  using Reach = Registry::Reach;

  void wait_for(Attempt& disk, Attempt& redis) const {
    while (!disk.has_ended() || !redis.has_ended()) {
      const bool is_stored = disk.has_succeeded() || redis.has_succeeded();
      if (real_system().now() >= started_ + (is_stored ? time_for_both : time_for_either)) return;
      for (Attempt* attempt : {&disk, &redis}) attempt->wait_until(real_system().now() + between_looks);
    }
  }

  Registry registry(Reach reach) { return {connections_, connections_.config(), app_, reach}; }
  [[nodiscard]] bool is_leave() const { return event_.kind == Event::Kind::leave; }
  [[nodiscard]] Merchant for_roster() const { return {.appid = event_.merchant, .left = moment_}; }
  [[nodiscard]] Inbox for_inbox() const {
    if (event_.kind == Event::Kind::ticket) return {.tickets = {{event_.value, moment_}}};
    return {.codes = {new_code(event_.value, event_.merchant, moment_, event_.expires_at)}};
  }

  void add_to_disk() {
    // Without Redis, the embedded store is on the disk too.
    const Registry disk = registry(connections_.config().redis ? Reach::this_host : Reach::shared);
    if (is_leave()) return disk.add({for_roster()});
    disk.inbox().add(for_inbox());
  }

  void add_to_redis() {
    if (is_leave()) return registry(Reach::shared).add_to_redis(for_roster());
    registry(Reach::shared).add_to_redis(for_inbox());
  }

  // So that the event shows at once. The next tick would do the same.
  void follow_up(Reach reach) {
    const Registry where = registry(reach);
    if (event_.kind == Event::Kind::ticket) where.note_ticket(where.inbox().read().ticket().made.at);
    if (is_leave() && !where.find(event_.merchant).is_active()) end_tokens(where, {event_.merchant});
  }

  host::Connections connections_;  // only the attempts open anything, each for itself
  const config::App& app_;
  const Event& event_;
  Moment moment_ = Moment::heard(event_.at, wall_clock());
  LocalTime started_ = real_system().now();
};

}  // namespace

Receipt receive(const config::Config& config, const config::App& app, const Log& log, const Push& push) {
  if (!app.account.merchants || !app.merchants.empty()) return {refused, "the app is not a platform"};
  try {
    std::optional<Error> old_key_error;
    const auto reading =
        read_push(push, app.account.provider->platform->push, load_push_keys(app.account, old_key_error));
    if (const auto* forgery = std::get_if<Forgery>(&reading)) {
      return {refused,
              std::string(forgery->reason) + (old_key_error ? fmt::format("; also, {}", old_key_error->what()) : "")};
    }
    const auto& event = std::get<Event>(reading);
    if (event.kind == Event::Kind::other) return {accepted, "another kind of event, which is ignored"};
    if (event.kind == Event::Kind::malformed)
      return {accepted, "it is signed, but not well-formed XML, and is ignored"};
    return Intake(config, app, log, event).run();
  } catch (const Error& error) {
    return {unavailable, error.what()};
  }
}

PushKeys load_push_keys(const issuer::Account& account, std::optional<Error>& old_key_error) {
  const issuer::PushSecrets& secrets = *account.push;
  if (!secrets.token.named() || !secrets.aes_key.named()) {
    throw Error(Exit::config, "this host cannot read pushes: give the app `push_token_file` and `aes_key_file`");
  }
  PushKeys keys{secrets.token.load(), {load_aes_key(secrets.aes_key, "aes_key")}, account.appid};
  if (!secrets.old_aes_key.named()) return keys;
  if (const auto error =
          error_from([&] { keys.aes_keys.push_back(load_aes_key(secrets.old_aes_key, "old_aes_key")); })) {
    old_key_error = {error->code(), fmt::format("pushes that have the `old_aes_key` are refused: {}", error->what())};
  }
  return keys;
}

}  // namespace wxtoken::platform
