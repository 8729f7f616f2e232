#include "issuer/reply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "net/address.hpp"
#include "net/url.hpp"

namespace wxtoken::issuer {
namespace {

using Delivery = net::Response::Delivery;

// An issuer may quote our request, in any encoding. So besides the secrets as we know them, every run of token
// characters that is long enough to be one is taken out, and so are Basic credentials of any length.
std::string redacted(std::string text, const Credentials& credentials) {
  for (const Secret* secret : {&credentials.secret, &credentials.token}) {
    const std::string& plain = secret->reveal();
    const std::string quoted = Json(plain).dump();
    const std::string escaped = net::percent_encode(plain);
    for (const auto& form : {plain, quoted.substr(1, quoted.size() - 2), escaped, replace_all(escaped, "%20", "+")}) {
      text = replace_all(text, form, "***");
    }
  }
  constexpr std::size_t shortest_secret = 28;
  const auto in_token = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-+/=%", {&c, 1});
  };
  std::string result;
  for (auto begin = text.begin(); begin != text.end();) {
    const auto end = std::find_if_not(std::next(begin), in_token(*begin) ? text.end() : std::next(begin), in_token);
    const std::string_view run(begin, end);
    result += run.size() < shortest_secret && !result.ends_with("Basic ") ? run : "***";
    begin = end;
  }
  return result;
}

// The run of `alphabet` that follows `marker`.
std::string after(std::string_view text, std::string_view marker, std::string_view alphabet) {
  const auto at = text.find(marker);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + marker.size());
  return std::string(text.substr(0, text.find_first_not_of(alphabet)));
}

std::string caller_ip(std::string_view message) {
  for (const std::string_view marker : {"invalid ip ", "requestIP: ", "from ip: "}) {
    std::string ip = after(message, marker, "0123456789abcdef.:");
    if (net::is_ip_literal(ip)) return ip;
  }
  return "";
}

std::string error_code(const Json& code) {
  if (code.is_object() || code.is_array()) return "error";
  const std::string text = code.string().value_or(code.dump());
  return code.is_null() || text == "0" || text == "false" ? "" : text;
}

// How to treat an error that the provider's table does not list.
KnownError unlisted(const Provider& provider, long status, std::string_view code) {
  constexpr std::string_view too_often = "says that we ask too often";
  if (status == 429 && provider.errors_are_listed) return {code, Fault::busy, too_often, retried, 30s};
  if (status == 429) return {code, Fault::account, too_often, retried};
  const bool rejects_request = status == 400 || status == 401 || status == 403;
  if (!provider.errors_are_listed && code != "-1" && (rejects_request || (!code.empty() && status < 500))) {
    return {code, Fault::caller, "refused the request", "check the app's appid and secret"};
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
                   .part = "network",
                   .nothing_issued = never_sent};
  }
  const std::string code = error_code(body.at(provider.error_at));
  if (code.empty() && response.status >= 200 && response.status < 300) return std::nullopt;

  constexpr std::size_t longest_message = 4096;
  const std::string said = body.at(provider.message_at).string().value_or("");
  const std::string text = redacted(said, credentials).substr(0, longest_message);
  const auto listed = std::ranges::find(provider.errors, code, &KnownError::code);
  KnownError error = listed != provider.errors.end() ? *listed : unlisted(provider, response.status, code);
  const bool is_dead_code = std::ranges::find(provider.dead_codes, code) != provider.dead_codes.end();
  if (!credentials.token.empty() && (is_dead_code || (response.status == 401 && !provider.errors_are_listed))) {
    error = {code, Fault::dead_token, "refused the access token", "find the other program that fetches tokens"};
  }

  Trouble trouble{.part = "issuer",
                  .errcode = abbreviate(redacted(code, credentials), 40),
                  .rid = after(text, "rid: ", "0123456789abcdef-"),
                  .ip = caller_ip(text),
                  .refusal = error.fault == Fault::caller || error.fault == Fault::account,
                  .nothing_issued = error.fault != Fault::busy,
                  // A status without a code may come from this host's proxy.
                  .concerns_fleet = error.fault == Fault::account || (error.fault == Fault::busy && !code.empty()),
                  .dead_token = error.fault == Fault::dead_token,
                  .quota = response.status == 429 || std::ranges::count(provider.quota_codes, code) != 0,
                  .wait = std::max(error.wait, response.retry_after)};
  std::string cause = code.empty() ? fmt::format("HTTP {}", response.status) : trouble.errcode;
  if (listed == provider.errors.end() && !is_dead_code && !text.empty()) cause += ", " + abbreviate(text, 160);
  const std::string advice = replace_all(error.advice, "{ip}", trouble.ip.empty() ? "its public address" : trouble.ip);
  trouble.message = fmt::format("{} {} ({}): {}", provider.title, error.what, cause, advice);
  if (const std::string& secret = credentials.secret.reveal(); error.fault == Fault::caller && trim(secret) != secret) {
    trouble.message += "; note that the secret starts or ends with white space";
  }
  if (!trouble.rid.empty()) trouble.message += fmt::format(" [rid {}]", trouble.rid);
  return trouble;
}

// Only a download through `api` can be longer than that, and no error is.
Json body_of(const Exchange& exchange) {
  const std::string& body = exchange.response.body;
  return body.size() > net::usual_reply_limit ? Json{} : Json::parse(body).value_or(Json{});
}

// Some servers send the number as a string.
std::optional<Millis> lifetime_in(const Json& value) {
  const double seconds =
      value.number().value_or(static_cast<double>(parse_integer(value.string().value_or("")).value_or(0)));
  if (seconds < 1 || seconds > static_cast<double>(whole_seconds(max_duration))) return std::nullopt;
  return Millis{static_cast<std::int64_t>(seconds * 1000)};
}

}  // namespace

std::optional<Trouble> read_trouble(const Exchange& exchange) { return trouble_in(exchange, body_of(exchange)); }

Fetched read_grant(const Exchange& exchange, const Grant& grant) {
  const Json body = body_of(exchange);
  if (auto trouble = trouble_in(exchange, body)) return std::move(*trouble);

  const auto malformed = [&](std::string_view flaw, std::string_view advice) {
    return Trouble{
        .message = fmt::format("the reply of {} at {} {}: {}", exchange.provider.title, exchange.origin, flaw, advice),
        .part = "issuer"};
  };
  if (body.is_null())
    return malformed("is not JSON, is cut off, or is nested too deep", "check the app's URL and any proxy");
  std::string token = body.at(grant.token_at).string().value_or("");
  if (token.empty()) {
    const bool built_in = exchange.provider.errors_are_listed;
    return malformed("has no token at " + grant.token_at,
                     built_in ? "check the app's URL and any proxy"
                              : "check the app's `url`, and its `token_at` and `error_at` if any");
  }
  if (token.size() > max_token_bytes || !is_visible_ascii(token)) {
    return malformed("has no valid token", fmt::format("one is at most {} bytes of visible ASCII", max_token_bytes));
  }
  const Json expires_in = body.at(grant.expires_in_at);
  const auto lifetime = expires_in.is_null() ? grant.lifetime : lifetime_in(expires_in);
  if (!lifetime) {
    return malformed("has no valid lifetime", expires_in.is_null() ? "if it never names one, set the app's `lifetime`"
                                                                   : "one is a number of seconds, from 1 to a year's");
  }
  return Issued{Secret{std::move(token)}, *lifetime};
}

Verdict read_probe(const Exchange& exchange, const Probe& probe) {
  const Json body = body_of(exchange);
  if (auto trouble = trouble_in(exchange, body)) {
    return {trouble->dead_token ? Liveness::dead : Liveness::unknown, std::move(trouble->message), trouble->quota};
  }
  if (probe.alive_at.empty()) return {Liveness::alive};
  const Json sign = body.at(probe.alive_at);
  if (sign.is_null()) return {Liveness::unknown, "the probe's reply has nothing at " + probe.alive_at};
  return {sign.boolean().value_or(true) ? Liveness::alive : Liveness::dead};
}

}  // namespace wxtoken::issuer
