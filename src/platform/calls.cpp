#include "platform/calls.hpp"

#include <fmt/core.h>

#include "issuer/http_issuer.hpp"
#include "platform/catalog.hpp"
#include "token/source.hpp"

namespace wxtoken::platform {
namespace {

Answer send_once(host::Connections& connections, const issuer::Account& account, const issuer::Call& call,
                 const issuer::Credentials& credentials) {
  Answer answer;
  for (const std::string& endpoint : account.endpoints) {
    net::Request request = build_request(call, endpoint, account, credentials);
    request.timeout = connections.config().http.timeout;
    const issuer::Exchange reply = exchange(connections.http(), request, *account.provider, credentials);
    const std::optional<issuer::Trouble> trouble = read_trouble(reply);
    if (!trouble) return Json::parse_leniently(reply.response.body).value_or(Json{});
    answer = *trouble;
    if (reply.response.delivery != net::Response::Delivery::never_sent) break;
  }
  return answer;
}

}  // namespace

Calls::Calls(host::Connections& connections, const config::App& app)
    : connections_(connections), app_(app), credential_(token_of(connections.config(), app)) {}

void Calls::prepare() {
  if (token_.empty()) token_ = token::Source(connections_, *credential_).get({}).value;
}

Answer Calls::send(const issuer::Call& call, const Secret& input) {
  prepare();
  Answer answer = send_once(connections_, app_.account, call, {.token = token_, .input = input});
  const auto* trouble = std::get_if<issuer::Trouble>(&answer);
  if (trouble == nullptr || !trouble->dead_token) return answer;
  const auto replace = [&] { token_ = token::Source(connections_, *credential_).get({.rejected = token_}).value; };
  if (!best_effort(replace)) return answer;
  return send_once(connections_, app_.account, call, {.token = token_, .input = input});
}

Answer Calls::send_with_secret(const issuer::Call& call) {
  return send_once(connections_, app_.account, call, {.secret = app_.account.secret.load()});
}

issuer::Trouble Calls::lacks(std::string_view what) const {
  return {.message = fmt::format("the reply of {} has no {}: check the app's `endpoints` and any proxy",
                                 app_.account.provider->title, what)};
}

}  // namespace wxtoken::platform
