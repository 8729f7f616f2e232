#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/destination.hpp"
#include "base/log.hpp"
#include "issuer/account.hpp"
#include "net/http.hpp"

namespace wxtoken::api {

struct Call {
  std::string method;  // empty: POST if there is anything to send, else GET
  std::string path;    // from `checked_path`
  net::Pairs headers;
  std::optional<Spool> data;
  std::vector<net::FormPart> parts;
  Millis timeout{};
};

// The app that makes a call.
struct Caller {
  const issuer::Account& account;
  net::Http& http;
  Log log;
  // Its token. If the API has refused one, that is `rejected`.
  std::function<Secret(const Secret& rejected)> token;
};

struct Reply {
  Spool body;
  std::optional<std::string> error;  // unless it is understood to be a success, or is a file
};

// Calls the app's own API host with the token added. A request that may have arrived is sent again only after a
// dead-token reply, and only once. Throws if there is no whole reply.
Reply perform(const Call& call, const Caller& caller, const Destination& destination);

}  // namespace wxtoken::api
