#include "platform/authorize.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "issuer/platform.hpp"
#include "net/url.hpp"
#include "platform/catalog.hpp"
#include "platform/codes.hpp"
#include "platform/health.hpp"
#include "platform/push.hpp"
#include "token/source.hpp"

namespace wxtoken::platform {
namespace {

constexpr Millis between_looks = 100ms;
// Anyone can open the redirect, and as often as they like.
constexpr std::int64_t attempts_without_backoff = 3;
constexpr std::ptrdiff_t max_unproven_codes = 50;
constexpr Millis unproven_codes_count_for = 10min;

Error kept_for_later(const Error& error) {
  return {error.code(), fmt::format("{} (the code is stored, and `wxtoken refresh` tries it again)", error.what())};
}

// `input` may also be the redirect's whole URL or its query, and the code may still be percent-encoded.
Secret code_in(const Secret& input) {
  constexpr std::string_view name = "auth_code=";
  std::string text = input.reveal();
  const std::string fields = replace_all(text.substr(0, text.find('#')), "?", "&");
  for (const std::string_view field : split(fields, '&')) {
    if (field.starts_with(name)) text = field.substr(name.size());
  }
  Secret code{net::percent_decode(text).value_or(text)};
  if (is_usable(code) && !contains(text, "://") && !contains(text, "&")) return code;
  throw Error(Exit::usage, "stdin holds no code: pipe in the redirect's `auth_code`, or its whole URL");
}

// Returns the code as it is stored. One that is new is refused if too many others have named no merchant.
Code admit(const Registry& registry, const Code& code) {
  const Inbox inbox = registry.inbox().read();
  const auto is_unproven = [&](const Code& other) {
    return other.merchant.empty() && code.made.seen < other.made.seen + unproven_codes_count_for;
  };
  if (!inbox.code(code.id).id.empty() || std::ranges::count_if(inbox.codes, is_unproven) < max_unproven_codes) {
    return registry.inbox().add({.codes = {code}}).code(code.id);
  }
  const Error flood(Exit::unavailable,
                    fmt::format("{0} codes in the last {1} have added no merchant, so `authorize` has not stored the "
                                "next: find out who sends false codes, and try a real one again in {1}",
                                max_unproven_codes, format_duration(unproven_codes_count_for)));
  note_failed_code(registry, "", flood);
  throw Error(flood);
}

// The same code also comes by push, so a tick may be exchanging it, or have done so.
std::string exchange_now(host::Connections& connections, const Registry& registry, const Code& code) {
  const LocalTime deadline = connections.system().now() + 2 * connections.config().http.timeout;
  Calls calls(connections, registry.app());
  for (Code stored = admit(registry, code);; stored = registry.inbox().read().code(code.id)) {
    if (stored.exchanged) return stored.merchant;
    if (stored.value.empty()) {
      throw Error(Exit::refused, "this code was tried before, and is of no use: ask the merchant to authorise again");
    }
    if (connections.system().now() > deadline) {
      throw kept_for_later({Exit::unavailable, "another process has begun to exchange this code"});
    }
    const bool eager = stored.attempts < attempts_without_backoff;
    if (!is_due(stored, eager, wall_clock())) {
      if (stored.failures == stored.attempts) {
        throw kept_for_later({Exit::unavailable, fmt::format("this code has failed {} times", stored.failures)});
      }
      connections.system().sleep(between_looks);
      continue;
    }
    std::optional<CodeFailure> failure;
    if (const auto error = error_from([&] { failure = exchange(registry, calls, code.id, eager); })) {
      throw kept_for_later(*error);
    }
    if (failure) throw failure->is_final ? failure->error : kept_for_later(failure->error);
  }
}

}  // namespace

std::string authorization_link(host::Connections& connections, const config::App& app,
                               const std::string& redirect_url) {
  const issuer::AuthorizationLink& link = app.account.provider->platform->link;
  Calls calls(connections, app);
  const Answer answer = calls.send(link.call);
  if (const auto* trouble = std::get_if<issuer::Trouble>(&answer)) throw error_of(*trouble);
  const std::string code = std::get<Json>(answer).at(link.code_at).string().value_or("");
  if (code.empty()) throw error_of(calls.lacks("code for the link"));
  return expand(link.url, [&](std::string_view name) {
    if (name == "appid") return net::percent_encode(app.account.appid);
    return net::percent_encode(name == "code" ? code : redirect_url);
  });
}

std::string authorize(host::Connections& connections, const config::App& app, const Secret& input) {
  const Secret code = code_in(input);
  if (app.account.secret.load().empty()) {
    throw Error(Exit::config, "this host names no secret for the app, so it is a reader: run this where the secret is");
  }
  const config::Config& config = connections.config();
  const Code news = new_code(code, "", Moment::heard({}, wall_clock()), {});
  std::string appid;
  try {
    appid = exchange_now(connections, Registry(connections, config, app, Registry::Reach::shared), news);
  } catch (const Outage& outage) {
    admit(Registry(connections, config, app, Registry::Reach::this_host), news);
    throw kept_for_later(outage);
  }
  // If this fails, the merchant is stored all the same, and the next tick fetches its token and its tickets.
  token::Catalog catalog;
  add_with_tickets(catalog, config, app, merchant_of(config, app, token_of(config, app), {.appid = appid}));
  best_effort([&] {
    for (const token::CredentialPtr& credential : catalog) {
      if (token::Source(connections, *credential).run({rules::Purpose::tick}).error) return;
    }
  });
  return appid;
}

}  // namespace wxtoken::platform
