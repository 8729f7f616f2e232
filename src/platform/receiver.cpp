#include "platform/receiver.hpp"

#include <fmt/core.h>

#include "host/connections.hpp"
#include "platform/cipher.hpp"
#include "platform/codes.hpp"
#include "platform/merchant_tokens.hpp"

namespace wxtoken::platform {
namespace {

using enum Receipt::Result;

// The issuer waits only a few seconds for the answer, and a push takes up to ten round trips.
constexpr Millis redis_timeout = 250ms;

Secret load_aes_key(const SecretSource& source, std::string_view name) {
  const std::optional<Secret> key = decode_key(source.load());
  if (key) return *key;
  throw Error(Exit::config, fmt::format("`{}` is not 43 letters and digits: copy it from the console again", name));
}

void store(const Registry& registry, const Event& event, const Moment& moment) {
  if (event.kind == Event::Kind::ticket) {
    const Inbox inbox = registry.inbox().add({.tickets = {{event.value, moment}}});
    best_effort([&] { registry.note_ticket(inbox.ticket().made.at); });
  } else if (event.kind == Event::Kind::code) {
    registry.inbox().add({.codes = {new_code(event.value, event.merchant, event.at, event.expires_at)}});
  } else {
    registry.add({{.appid = event.merchant, .left = moment}});
    if (!registry.find(event.merchant).is_active()) end_tokens(registry, {event.merchant});
  }
}

std::string describe(const Event& event) {
  if (event.kind == Event::Kind::ticket) return "a verify ticket";
  return event.merchant + (event.kind == Event::Kind::code ? " has authorised the platform" : " has left the platform");
}

Receipt accept(config::Config config, const config::App& app, const Log& log, const Event& event) {
  if (config.redis) {
    config.redis->timeout = std::min(config.redis->timeout, redis_timeout);
    config.redis->retries = 0;
  }
  host::Connections connections(config, log);
  const StoreTime now = wall_clock();
  const Moment moment{event.at == StoreTime{} ? std::chrono::floor<std::chrono::seconds>(now) : event.at, now};
  try {
    store(Registry(connections, config, app, Registry::Reach::shared), event, moment);
    return {accepted, describe(event)};
  } catch (const Error& error) {
    store(Registry(connections, config, app, Registry::Reach::this_host), event, moment);
    return {accepted,
            fmt::format("{}; only this host has it until a tick passes it on: {}", describe(event), error.what())};
  }
}

}  // namespace

Receipt receive(const config::Config& config, const config::App& app, const Log& log, const Push& push) {
  if (!app.account.merchants || !app.merchants.empty()) return {refused, "the app is not a platform"};
  try {
    const auto reading = read_push(push, app.account.provider->platform->push, load_push_keys(app.account));
    if (const auto* forgery = std::get_if<Forgery>(&reading)) return {refused, std::string(forgery->reason)};
    const auto& event = std::get<Event>(reading);
    if (event.kind == Event::Kind::other) return {accepted, "another kind of event, which is ignored"};
    return accept(config, app, log, event);
  } catch (const Error& error) {
    return {unavailable, error.what()};
  }
}

PushKeys load_push_keys(const issuer::Account& account) {
  const issuer::PushSecrets& secrets = *account.push;
  if (!secrets.token.named() || !secrets.aes_key.named()) {
    throw Error(Exit::config, "this host cannot read pushes: give the app `push_token_file` and `aes_key_file`");
  }
  PushKeys keys{secrets.token.load(), {load_aes_key(secrets.aes_key, "aes_key")}, account.appid};
  if (secrets.old_aes_key.named()) keys.aes_keys.push_back(load_aes_key(secrets.old_aes_key, "old_aes_key"));
  return keys;
}

}  // namespace wxtoken::platform
