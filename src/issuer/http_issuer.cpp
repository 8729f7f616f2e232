#include "issuer/http_issuer.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "base/text.hpp"
#include "net/url.hpp"

namespace wxtoken::issuer {
namespace {

// Some servers answer with a form or with XML unless JSON is asked for.
net::Request asking_for_json(net::Request request) {
  const auto is_accept = [](const auto& header) { return lower_case(header.first) == "accept"; };
  if (std::ranges::none_of(request.headers, is_accept)) request.headers.emplace_back("Accept", "application/json");
  return request;
}

}  // namespace

std::string digest_of(const Secret& secret) { return secret.fingerprint().substr(0, 4); }

Exchange exchange(net::Http& http, const net::Request& request, const Provider& provider, Credentials credentials) {
  const std::string origin = net::parse_http_url(request.url).value_or(net::HttpUrl{}).origin;
  return {provider, origin, std::move(credentials), http.send(request)};
}

HttpIssuer::HttpIssuer(const Account& account, const Grant& grant, net::Http& http)
    : account_(account), grant_(grant), http_(http) {
  if (!grant.needs_secret) secret_.emplace();
}

void HttpIssuer::prepare() {
  secret();
  http_.prepare();
}

std::string HttpIssuer::secret_digest() { return digest_of(secret()); }

Fetched HttpIssuer::fetch(const FetchOptions& options) {
  const Credentials credentials{secret(), options.access_token, options.input};
  const std::vector<std::string> urls = account_.token_urls();
  const std::string& base = urls[options.endpoint % urls.size()];
  const Call& call = options.forced && grant_.forced ? *grant_.forced : grant_.call;

  net::Request request = asking_for_json(build_request(call, base, account_, credentials, options.merchant));
  request.timeout = options.timeout;
  request.repeatable = (grant_.refetch == Refetch::same || grant_.refetch == Refetch::extends) && !options.forced;
  if (grant_.consumes_input) {
    request.repeatable = false;
    request.fresh_connection = request.outlasts_pauses = true;
  }
  const Exchange reply = exchange(http_, request, *account_.provider, credentials);
  return read_grant(reply, grant_, wall_clock());
}

Verdict HttpIssuer::probe(const Secret& token, Millis timeout) {
  const std::optional<Probe>& probe = account_.provider->probe;
  if (!probe) return {Liveness::unknown, "this issuer has no probe"};

  const Credentials credentials{.token = token};
  const std::vector<std::string> bases = probe->url.empty() ? account_.endpoints : std::vector{probe->url};
  Verdict verdict;
  for (const std::string& base : bases) {
    net::Request request = asking_for_json(build_request(probe->call, base, account_, credentials));
    request.timeout = timeout / std::ssize(bases);
    request.repeatable = true;
    const Exchange reply = exchange(http_, request, *account_.provider, credentials);
    verdict = read_probe(reply, *probe);
    if (verdict.liveness != Liveness::unknown || verdict.quota) break;  // the endpoints share one quota
  }
  return verdict;
}

const Secret& HttpIssuer::secret() {
  if (!secret_) secret_ = account_.secret.load();
  return *secret_;
}

}  // namespace wxtoken::issuer
