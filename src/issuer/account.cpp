#include "issuer/account.hpp"

#include <fmt/core.h>

#include "base/digest.hpp"
#include "net/url.hpp"

namespace wxtoken::issuer {
namespace {

std::string short_digest(std::string_view text) { return sha256_hex(text).substr(0, 16); }

// An object is written with its members sorted by name, so the order of the pairs does not count.
Json object_of(const net::Pairs& pairs) { return Json::object({pairs.begin(), pairs.end()}); }

}  // namespace

std::string Account::identity() const {
  std::string text = fmt::format("{}:{}", provider_name, net::percent_encode(appid));
  if (!agent_id.empty()) text += ":" + net::percent_encode(agent_id);
  const std::string extras = form.empty() ? "" : "\n" + object_of(form).dump();
  if (!url.empty()) text += ":" + short_digest(url + " " + scope + extras);
  if (provider_name == "oauth2" && provider->token.consumes_input) text += ":refresh";
  if (!grant_name.empty()) text += ":" + net::percent_encode(grant_name);
  return text;
}

std::string Account::request_digest() const {
  const Call& call = provider->token.call;
  const bool basic_auth = call.basic_auth != BasicAuth::none;
  const bool spelt_out =
      !call.query.empty() || !call.headers.empty() || call.form || !call.json.is_null() || basic_auth;
  if (provider_name != "http" || !spelt_out) return "";
  const Json request = Json::array({object_of(call.query), object_of(call.headers),
                                    call.form ? object_of(*call.form) : Json{}, call.json, basic_auth});
  return short_digest(request.dump());
}

}  // namespace wxtoken::issuer
