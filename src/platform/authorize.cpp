#include "platform/authorize.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "issuer/platform.hpp"
#include "net/url.hpp"
#include "platform/catalog.hpp"
#include "platform/codes.hpp"
#include "platform/push.hpp"
#include "token/source.hpp"

namespace wxtoken::platform {
namespace {

constexpr Millis between_looks = 100ms;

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

// The same code also comes by push, so a tick may be exchanging it, or have done so.
std::string exchange_now(host::Connections& connections, const Registry& registry, const Code& code) {
  const LocalTime deadline = connections.system().now() + 2 * connections.config().http.timeout;
  Calls calls(connections, registry.app());
  for (Code stored = registry.inbox().add({.codes = {code}}).code(code.id);;
       stored = registry.inbox().read().code(code.id)) {
    if (stored.exchanged) return stored.merchant;
    if (stored.value.empty()) {
      throw Error(Exit::refused, "this code was tried before, and is of no use: ask the merchant to authorise again");
    }
    if (connections.system().now() > deadline) {
      throw kept_for_later({Exit::unavailable, "another process has begun to exchange this code"});
    }
    if (!is_due(stored, /*eager=*/true, wall_clock())) {
      connections.system().sleep(between_looks);
      continue;
    }
    std::optional<CodeFailure> failure;
    if (const auto error = error_from([&] { failure = exchange(registry, calls, code.id, /*eager=*/true); })) {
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
    Registry(connections, config, app, Registry::Reach::this_host).inbox().add({.codes = {news}});
    throw kept_for_later(outage);
  }
  // If this fails, the merchant is stored all the same, and the next tick fetches its token.
  const token::CredentialPtr token = merchant_of(config, app, token_of(config, app), {.appid = appid});
  best_effort([&] { token::Source(connections, *token).run({rules::Purpose::tick}); });
  return appid;
}

}  // namespace wxtoken::platform
