#include "issuer/reply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "issuer/lifetime.hpp"
#include "issuer/reason.hpp"

namespace wxtoken::issuer {
namespace {

using Delivery = net::Response::Delivery;

std::string text_of(const Json& value) { return value.string().value_or(value.dump()); }

// Empty for a success.
std::string error_code(const Provider& provider, const Json& body) {
  const Json code = body.at(provider.error_at);
  if (code.is_null()) return "";
  if (code.is_object() || code.is_array()) return code["code"].is_null() ? "error" : text_of(code["code"]);
  const std::string text = text_of(code);
  const std::vector<std::string>& ok_codes = provider.ok_codes;
  return std::ranges::find(ok_codes, text) == ok_codes.end() ? text : "";
}

std::string saying(const Reason& reason) {
  return reason.text.empty() ? "" : fmt::format(R"(, saying "{}")", reason.text);
}

// What is unusual about a secret that was refused. A mistake in pasting is the likeliest cause.
std::string_view note_on(const Secret& secret) {
  const std::string& text = secret.reveal();
  if (contains(text, "\n")) return "; note that the secret has several lines";
  if (text.find_first_of(" \t") != std::string::npos) return "; note that the secret holds white space";
  return is_visible_ascii(text) ? "" : "; note that the secret holds a character that is not ASCII";
}

// How to treat an error that the provider's table does not list.
KnownError unlisted(const Provider& provider, long status, std::string_view code) {
  constexpr std::string_view too_often = "says that we ask too often";
  if (status == 429 && provider.errors_are_listed) return {code, Fault::busy, too_often, retried, 30s};
  if (status == 429) return {code, Fault::account, too_often, retried};
  // A gateway has given up on the reply, and the issuer may have done the work.
  if (status == 408 || status == 499) return {code, Fault::busy, "failed", retried};
  const bool rejects_request = status == 400 || status == 401 || status == 403;
  if (!provider.errors_are_listed && code != "-1" && (rejects_request || (!code.empty() && status < 500))) {
    return {code, Fault::caller, "refused the request",
            "check the app's appid and secret, and that the request is as the issuer documents it"};
  }
  if (status >= 300 && status < 400) return {code, Fault::busy, "redirected us", "name the final URL in the config"};
  if (status >= 400 && status < 500) return {code, Fault::busy, "failed", "check the app's URL and any proxy"};
  return {code, Fault::busy, "failed", retried};
}

std::optional<Trouble> trouble_in(const Exchange& exchange, const Json& body) {
  const auto& [provider, origin, credentials, response] = exchange;
  if (response.delivery != Delivery::answered) {
    const bool never_sent = response.delivery == Delivery::never_sent;
    return Trouble{.message = fmt::format("{} {} at {}: {}", never_sent ? "cannot reach" : "no reply from",
                                          provider.title, origin, response.trouble),
                   .network = true,
                   .nothing_issued = never_sent};
  }
  const std::string code = error_code(provider, body);
  if (code.empty() && response.status >= 200 && response.status < 300) return std::nullopt;

  const Reason reason = reason_in(exchange, body);
  const auto listed = std::ranges::find(provider.errors, code, &KnownError::code);
  KnownError error = listed != provider.errors.end() ? *listed : unlisted(provider, response.status, code);
  const bool is_dead_code = std::ranges::find(provider.dead_codes, code) != provider.dead_codes.end();
  if (!credentials.token.empty() && (is_dead_code || (response.status == 401 && !provider.errors_are_listed))) {
    error = {code, Fault::dead_token, "refused the access token", "find the other program that fetches tokens"};
  }

  Trouble trouble{.errcode = abbreviate(redacted(code, credentials), 40),
                  .rid = reason.rid,
                  .ip = reason.ip,
                  .refusal = error.fault == Fault::caller || error.fault == Fault::account,
                  .nothing_issued = error.fault != Fault::busy,
                  // A status without a code may come from this host's proxy.
                  .concerns_fleet = error.fault == Fault::account || (error.fault == Fault::busy && !code.empty()),
                  .dead_token = error.fault == Fault::dead_token,
                  .quota = response.status == 429 || std::ranges::count(provider.quota_codes, code) != 0,
                  .wait = std::max(error.wait, response.retry_after)};
  const std::string cause = code.empty() ? fmt::format("HTTP {}", response.status) : trouble.errcode;
  const std::string advice = replace_all(error.advice, "{ip}", trouble.ip.empty() ? "its public address" : trouble.ip);
  trouble.cause = fmt::format("{} {} ({}){}", provider.title, error.what, cause, saying(reason));
  trouble.message = fmt::format("{}: {}", trouble.cause, advice);
  if (error.fault == Fault::caller) trouble.message += note_on(credentials.secret);
  if (!trouble.rid.empty()) trouble.message += fmt::format(" [rid {}]", trouble.rid);
  return trouble;
}

// Only a download through `api` can be longer than that, and no error is.
Json body_of(const Exchange& exchange) {
  const std::string& body = exchange.response.body;
  return body.size() > net::usual_reply_limit ? Json{} : Json::parse_leniently(body).value_or(Json{});
}

// Each further attempt would waste a token, and end in the same way until the config is corrected.
constexpr Millis wait_for_config = 30s;

// Whether the "error" in a reply may be this issuer's way to say success.
bool may_be_success(const Exchange& exchange, const Json& body, const Grant& grant) {
  if (!exchange.provider.takes_ok_codes || exchange.response.status / 100 != 2) return false;
  const std::string code = lower_case(error_code(exchange.provider, body));
  return code == "200" || code == "ok" || code == "success" || !body.at(grant.token_at).string().value_or("").empty();
}

Trouble suggest_ok_code(Trouble trouble, const Exchange& exchange, const Json& body) {
  const std::string& code = trouble.errcode;
  const bool is_text = body.at(exchange.provider.error_at).string().has_value();
  trouble.message =
      fmt::format("{} answered with the code {}{}: if that means success, set `ok_codes = [{}]`",
                  exchange.provider.title, code, saying(reason_in(exchange, body)), is_text ? Json(code).dump() : code);
  trouble.nothing_issued = false;
  return trouble;
}

// OAuth's own word for it counts in any dialect.
bool ends_grant(const Trouble& trouble, const Json& body, const Grant& grant) {
  constexpr std::string_view standard = "invalid_grant";
  return grant.consumes_input && (trouble.errcode == standard || body["error"].string() == standard ||
                                  std::ranges::count(grant.refresh_token_dead_codes, trouble.errcode) > 0);
}

// Whether the status shows that no token is issued at this URL. A 302 or a 303 can also follow the work.
bool is_wrong_url(long status) { return std::ranges::count(std::array{301, 307, 308, 404, 405}, status) > 0; }

}  // namespace

std::optional<Trouble> read_trouble(const Exchange& exchange) { return trouble_in(exchange, body_of(exchange)); }

Fetched read_grant(const Exchange& exchange, const Grant& grant, StoreTime now) {
  const Json body = body_of(exchange);
  // It is kept whatever else is wrong with the reply, since the one that we sent may be spent.
  const Secret refresh_token{body.at(grant.refresh_token_at).string().value_or("")};
  if (auto trouble = trouble_in(exchange, body)) {
    const bool has_code = !trouble->errcode.empty();
    if (has_code && may_be_success(exchange, body, grant)) trouble = suggest_ok_code(*trouble, exchange, body);
    trouble->refresh_token = refresh_token;
    // A doubt would stop all renewals until the access token has ended.
    if (grant.consumes_input && !has_code && is_wrong_url(exchange.response.status)) trouble->nothing_issued = true;
    if (ends_grant(*trouble, body, grant)) {
      trouble->ends_grant = true;
      trouble->message = trouble->cause + ": get a new refresh token from the issuer";
    }
    return *trouble;
  }

  // The replies of WeChat and WeCom are known, so a strange one comes from something in between.
  const bool is_known = exchange.provider.errors_are_listed;
  constexpr std::string_view check_route = "check the app's URL and any proxy";
  const auto malformed = [&](std::string_view flaw, std::string_view advice, Millis wait = {}) {
    return Trouble{.message = fmt::format("the reply of {} at {} {}: {}", exchange.provider.title, exchange.origin,
                                          flaw, is_known ? check_route : advice),
                   .refresh_token = refresh_token,
                   .wait = is_known ? 0ms : wait};
  };
  if (body.is_null()) return malformed("is not JSON, is cut off, or is nested too deep", check_route);
  std::string token = body.at(grant.token_at).string().value_or("");
  if (token.empty()) {
    return malformed("has no token at " + grant.token_at + saying(reason_in(exchange, body)),
                     "check the app's `url`, and its `token_at` and `error_at` if any");
  }
  if (token.size() > max_token_bytes || !is_visible_ascii(token)) {
    return malformed(fmt::format("has a token that is not {} bytes or less of visible ASCII", max_token_bytes),
                     "check the app's `url`, and its `token_at` if any");
  }
  const auto lifetime = read_lifetime(body.at(grant.expires_in_at), grant, now);
  if (const auto* flaw = std::get_if<LifetimeFlaw>(&lifetime))
    return malformed(flaw->flaw, flaw->advice, wait_for_config);
  return Issued{Secret{std::move(token)}, std::get<Millis>(lifetime), refresh_token};
}

Verdict read_probe(const Exchange& exchange, const Probe& probe) {
  const Json body = body_of(exchange);
  if (auto trouble = trouble_in(exchange, body)) {
    return {trouble->dead_token ? Liveness::dead : Liveness::unknown,
            trouble->quota ? trouble->cause : trouble->message, trouble->quota,
            trouble->network || !trouble->ip.empty()};
  }
  if (probe.alive_at.empty()) return {Liveness::alive};
  const Json sign = body.at(probe.alive_at);
  if (sign.is_null()) return {Liveness::unknown, "the probe's reply has nothing at " + probe.alive_at};
  return {sign.boolean().value_or(true) ? Liveness::alive : Liveness::dead};
}

}  // namespace wxtoken::issuer
