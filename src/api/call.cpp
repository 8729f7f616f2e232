#include "api/call.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "net/url.hpp"
#include "ops/errand.hpp"

namespace wxtoken::api {
namespace {

// A script that has just been migrated may still pass a token of its own.
std::string without_parameters(std::string_view path, const net::Pairs& ours) {
  const auto mark = path.find('?');
  if (mark == std::string_view::npos) return std::string(path);
  std::vector<std::string> kept;
  for (const std::string_view parameter : split(path.substr(mark + 1), '&')) {
    const std::string_view name = parameter.substr(0, parameter.find('='));
    if (std::ranges::count(ours, name, &net::Pairs::value_type::first) == 0) kept.emplace_back(parameter);
  }
  return std::string(path.substr(0, kept.empty() ? mark : mark + 1)) + join(kept, "&");
}

std::string explain(const issuer::Trouble& trouble, long status) {
  std::string text = fmt::format("the API answered with an error ({}): ",
                                 trouble.errcode.empty() ? fmt::format("HTTP {}", status) : trouble.errcode);
  text += trouble.refusal && !trouble.ip.empty()
              ? fmt::format("see its reply, and check that {} is allow-listed", trouble.ip)
              : "see its reply";
  return trouble.rid.empty() ? text : fmt::format("{} [rid {}]", text, trouble.rid);
}

issuer::Exchange send(ops::Session& session, const issuer::Account& account, const Secret& token,
                      const std::string& path, net::Request& request) {
  issuer::Call call = account.provider->authorize;
  call.path = without_parameters(path, call.query);
  for (auto endpoint = account.endpoints.begin();; ++endpoint) {
    net::Request addressed = build_request(call, *endpoint, account, {.token = token});
    request.url = std::move(addressed.url);
    request.headers = std::move(addressed.headers);
    issuer::Exchange reply = issuer::exchange(session.http(), request, *account.provider, {.token = token});
    const bool never_sent = reply.response.delivery == net::Response::Delivery::never_sent;
    if (!never_sent || std::next(endpoint) == account.endpoints.end()) return reply;
  }
}

}  // namespace

std::string api_path(std::string_view path) {
  const auto decoded = net::percent_decode(path.substr(0, path.find('?')));
  if (!decoded) throw Error(Exit::usage, "PATH has a % without two hex digits: write it as %25");
  const std::string& route = *decoded;
  const auto segments = split(route, '/');
  if (path.empty() || contains(route, "://") || route.starts_with("//") || std::ranges::count(segments, "..") > 0) {
    throw Error(Exit::usage, "PATH must be a path below the app's own endpoint, such as /cgi-bin/menu/get");
  }
  if (printable(path) != path) throw Error(Exit::usage, "PATH holds a control character, or is not UTF-8");

  std::string escaped = path.starts_with('/') ? "" : "/";
  for (const char& c : path) {
    const std::string_view one{&c, 1};
    escaped += is_visible_ascii(one) && !contains("#{}\\\"<>", one) ? std::string(one) : net::percent_encode(one);
  }
  return escaped;
}

ApiReply call_api(ops::Session& session, const ops::Subject& subject, ApiCall call) {
  const config::App& app = *subject.app;
  net::Request request{.body = std::move(call.body),
                       .content_type = "application/json",
                       .parts = std::move(call.parts),
                       .timeout = call.timeout.value_or(session.config().http.timeout),
                       .timeout_setting = "--timeout",
                       .max_reply_bytes = max_api_bytes};
  Secret token = ops::Errand(session, subject).get({}).value;
  for (bool healed = false;; healed = true) {
    issuer::Exchange reply = send(session, app.account, token, call.path, request);
    const std::optional<issuer::Trouble> trouble = read_trouble(reply);
    session.log().about(app.name).step("api", {{"status", std::to_string(reply.response.status)}});
    if (!trouble) return {std::move(reply.response.body)};
    if (trouble->part == "network") {
      throw Error(Exit::unavailable,
                  trouble->message + (trouble->nothing_issued ? "" : "; the call may have taken effect"));
    }

    const std::string error = explain(*trouble, reply.response.status);
    if (!trouble->dead_token || healed) return {std::move(reply.response.body), error};
    try {
      token = ops::Errand(session, subject).get({.rejected = token}).value;
    } catch (const Error& failure) {
      return {std::move(reply.response.body),
              fmt::format("{}; no other token could be had: {}", error, failure.what())};
    }
  }
}

}  // namespace wxtoken::api
