#include "api/call.hpp"

#include <fmt/core.h>

#include "api/arguments.hpp"
#include "api/path.hpp"
#include "api/reply.hpp"
#include "base/text.hpp"
#include "issuer/http_issuer.hpp"

namespace wxtoken::api {
namespace {

using Delivery = net::Response::Delivery;

net::Request request_for(const Call& call, const issuer::Account& account, const std::string& endpoint,
                         const Secret& token) {
  issuer::Call authorized = account.provider->authorize;
  authorized.path = without_parameters(call.path, authorized.query);
  net::Request request = build_request(authorized, endpoint, account, {.token = token});

  // The user's headers replace ours, but for one that carries the token.
  std::erase_if(request.headers, [&](const auto& header) {
    return net::header_in(call.headers, header.first) && !net::header_in(authorized.headers, header.first);
  });
  for (const auto& header : call.headers) {
    if (!net::header_in(authorized.headers, header.first)) request.headers.push_back(header);
  }

  request.method = call.method;
  request.upload = call.data ? &*call.data : nullptr;
  request.parts = call.parts;
  // Many servers refuse these methods without a Content-Length.
  const bool needs_body = call.method == "POST" || call.method == "PUT" || call.method == "PATCH";
  if (needs_body && !call.data && call.parts.empty()) request.body = "";
  request.content_type = "application/json";
  request.timeout = call.timeout;
  request.timeout_setting = "--timeout";
  request.max_reply_bytes = max_body_bytes;
  return request;
}

// Tries the next endpoint only if nothing was sent.
issuer::Exchange send(const Call& call, const Caller& caller, const Secret& token, Spool& body) {
  const std::vector<std::string>& endpoints = caller.account.endpoints;
  for (auto endpoint = endpoints.begin();; ++endpoint) {
    net::Request request = request_for(call, caller.account, *endpoint, token);
    request.download = &body;
    issuer::Exchange exchange = issuer::exchange(caller.http, request, *caller.account.provider, {.token = token});
    if (exchange.response.delivery != Delivery::never_sent || std::next(endpoint) == endpoints.end()) return exchange;
    body.remove_prefix(body.size());  // a proxy's refusal
  }
}

std::string explain(const issuer::Trouble& trouble, long status) {
  std::string text = fmt::format("the API answered with an error ({}): see its reply",
                                 trouble.errcode.empty() ? fmt::format("HTTP {}", status) : trouble.errcode);
  if (trouble.refusal && !trouble.ip.empty()) text += fmt::format(", and check that {} is allow-listed", trouble.ip);
  return trouble.rid.empty() ? text : fmt::format("{} [rid {}]", text, trouble.rid);
}

struct Attempt {
  Reply reply;
  bool token_is_dead = false;
};

Attempt attempt(const Call& call, const Caller& caller, const Destination& destination, const Secret& token) {
  Reply reply{destination.make_spool()};
  issuer::Exchange exchange = send(call, caller, token, reply.body);
  net::Response& response = exchange.response;
  caller.log.step("api", {{"status", std::to_string(response.status)}});

  const bool is_whole = response.delivery == Delivery::answered;
  const Content content = is_whole && call.method != "HEAD" ? examine(caller.account, response, reply.body) : Content{};
  response.body = content.json.dump();
  const std::optional<issuer::Trouble> trouble = read_trouble(exchange);
  if (trouble && !is_whole) {
    const bool was_sent = response.delivery == Delivery::unknown;
    throw Error(Exit::unavailable, trouble->message + (was_sent ? "; the call may have taken effect" : ""));
  }
  if (trouble) {
    reply.error = explain(*trouble, response.status);
  } else if (content.flaw) {
    reply.error = fmt::format(
        "the reply is {}, so it is not known whether the call worked: see the reply, and check "
        "PATH and any proxy or gateway",
        *content.flaw);
  }
  return {std::move(reply), trouble && trouble->dead_token};
}

}  // namespace

Reply perform(const Call& call, const Caller& caller, const Destination& destination) {
  Secret token = caller.token({});
  Attempt first = attempt(call, caller, destination, token);
  if (!first.token_is_dead) return std::move(first.reply);
  try {
    token = caller.token(token);
  } catch (const Error& failure) {
    return {std::move(first.reply.body),
            fmt::format("{}; no other token could be had: {}", first.reply.error.value_or(""), failure.what())};
  }
  return attempt(call, caller, destination, token).reply;
}

}  // namespace wxtoken::api
