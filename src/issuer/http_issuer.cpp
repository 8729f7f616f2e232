#include "issuer/http_issuer.hpp"

#include "net/url.hpp"

namespace wxtoken::issuer {

std::string digest_of(const Secret& secret) { return secret.fingerprint().substr(0, 4); }

Exchange exchange(net::Http& http, const net::Request& request, const Provider& provider, Credentials credentials) {
  const std::string origin = net::parse_http_url(request.url).value_or(net::HttpUrl{}).origin;
  return {provider, origin, std::move(credentials), http.send(request)};
}

HttpIssuer::HttpIssuer(const Account& account, std::string_view ticket, net::Http& http)
    : account_(account), grant_(*account.provider->grant(ticket)), http_(http) {
  if (!ticket.empty()) secret_.emplace();  // a ticket needs the token, not the secret
}

void HttpIssuer::prepare() {
  secret();
  http_.prepare();
}

std::string HttpIssuer::secret_digest() { return digest_of(secret()); }

Fetched HttpIssuer::fetch(const FetchOptions& options) {
  const Credentials credentials{secret(), options.access_token};
  const std::vector<std::string> urls = account_.token_urls();
  const std::string& base = urls[options.endpoint % urls.size()];
  const Call& call = options.forced && grant_.forced ? *grant_.forced : grant_.call;

  net::Request request = build_request(call, base, account_, credentials);
  request.timeout = options.timeout;
  request.repeatable = (grant_.refetch == Refetch::same || grant_.refetch == Refetch::extends) && !options.forced;
  return read_grant(exchange(http_, request, *account_.provider, credentials), grant_);
}

Verdict HttpIssuer::probe(const Secret& token, Millis timeout) {
  const std::optional<Probe>& probe = account_.provider->probe;
  if (!probe) return {Liveness::unknown, "this issuer has no probe"};

  const Credentials credentials{.token = token};
  const std::vector<std::string> bases = probe->url.empty() ? account_.endpoints : std::vector{probe->url};
  Verdict verdict;
  for (const std::string& base : bases) {
    net::Request request = build_request(probe->call, base, account_, credentials);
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
