// What kind of thing a reply to `api` is. Gateways and captive portals answer with status 200 too, so a reply counts as
// a success only if it is understood.
#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "base/spool.hpp"
#include "issuer/account.hpp"
#include "net/http.hpp"

namespace wxtoken::api {

struct Content {
  // If the body is JSON: that, or at least the members that tell of an error. Small enough for issuer::read_trouble.
  Json json;
  // If it is nothing that a success could be: what it is instead, such as "an HTML page".
  std::optional<std::string> flaw;
};

Content examine(const issuer::Account& account, const net::Response& response, const Spool& body);

}  // namespace wxtoken::api
