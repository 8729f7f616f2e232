#include "config/provider_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "issuer/builtin.hpp"
#include "issuer/platform.hpp"
#include "issuer/request.hpp"
#include "net/url.hpp"

namespace wxtoken::config {
namespace {

bool is_described_in_config(std::string_view provider) { return provider == "oauth2" || provider == "http"; }

std::string read_url(const Table& table, bool allow_http) {
  std::string url = table.required_pasted("url");
  if (const auto flaw = url_flaw(url, allow_http)) table.fail("url", *flaw);
  return url;
}

std::string read_pointer(const Table& table, std::string_view key, const std::string& otherwise) {
  const auto pointer = table.text(key);
  if (pointer && !Json::is_pointer(*pointer)) table.fail(key, R"(must be a JSON pointer, such as "/data/token")");
  return pointer.value_or(otherwise);
}

issuer::Call read_call(const Table& table) {
  table.at_most_one_of({"json", "form"});
  issuer::Call call{.query = table.pairs("query").value_or(net::Pairs{}),
                    .headers = table.pairs("headers").value_or(net::Pairs{}),
                    .form = table.pairs("form"),
                    .json = table.json("json")};
  if (table.flag("basic_auth").value_or(false)) call.basic_auth = issuer::BasicAuth::plain;
  for (const auto& [name, value] : call.headers) {
    if (name.empty() || !is_visible_ascii(name) || contains(name, ":") || printable(value) != value) {
      table.fail("headers", "holds a malformed name, or a value with a newline or another control character");
    }
  }
  return call;
}

issuer::Probe read_probe(const Table& table, bool allow_http) {
  table.allow({"url", "query", "headers", "json", "form", "alive_at"});
  return {
      .call = read_call(table), .url = read_url(table, allow_http), .alive_at = read_pointer(table, "alive_at", "")};
}

// A probe that left the token out would vouch for a dead one. Hosts without the secret send these requests too.
void require_token_alone(const Table& app, std::string_view key, const issuer::Call& call, std::string_view url = {}) {
  const std::set<std::string> names = placeholders(call, url);
  if (!names.contains("token")) app.fail(key, "does not send the token: put {token} where the issuer wants it");
  if (names.contains("secret")) app.fail(key, "cannot use {secret}, which only the token request carries");
}

// Other words in braces are sent as they are.
void refuse_mistyped_placeholders(const Table& app, const issuer::Call& call, std::string_view url) {
  const std::vector<std::string> known{"appid", "secret", "scope", "refresh_token"};
  for (const std::string& name : placeholders(call, url)) {
    const std::string hint = std::ranges::count(known, name) == 0 ? suggestion(name, known) : "";
    if (!hint.empty())
      app.fail("url", fmt::format("is sent a request with the unknown placeholder {{{}}}{}", name, hint));
  }
}

void describe_http(issuer::Provider& provider, const Table& app) {
  issuer::Grant& grant = provider.token;
  grant.call = read_call(app);
  grant.token_at = read_pointer(app, "token_at", grant.token_at);
  provider.error_at = read_pointer(app, "error_at", "");
  provider.message_at = read_pointer(app, "message_at", "");
  provider.takes_ok_codes = true;
  if (!app.has("ok_codes")) return;
  provider.ok_codes = app.labels("ok_codes");
  if (provider.error_at.empty()) app.fail("ok_codes", "needs `error_at`, which says where the code is");
  if (provider.ok_codes.empty()) app.fail("ok_codes", "is empty: list at least one code, or leave it out");
}

// A field of the config's `form` takes the place of ours.
void describe_oauth2(issuer::Call& call, const Table& app, const issuer::Account& account) {
  net::Pairs form = call.form.value_or(net::Pairs{});
  if (app.choice("grant", {"client_credentials", "refresh_token"}) == "refresh_token")
    form = {{"grant_type", "refresh_token"}, {"refresh_token", "{refresh_token}"}};
  if (!account.scope.empty()) form.emplace_back("scope", "{scope}");
  if (!app.flag("basic_auth").value_or(true)) {
    call.basic_auth = issuer::BasicAuth::none;
    form.insert(form.end(), {{"client_id", "{appid}"}, {"client_secret", "{secret}"}});
  }
  for (const auto& field : account.form) {
    std::erase_if(form, [&](const auto& ours) { return ours.first == field.first; });
    form.push_back(field);
  }
  call.form = std::move(form);
}

// "/data/refreshToken" for "/data/accessToken". Empty if the name gives no such hint.
std::string beside_access_token(const std::string& token_at) {
  const std::size_t name_at = token_at.rfind('/');
  const std::string name = token_at.substr(name_at);
  const std::string sibling = replace_all(replace_all(name, "access", "refresh"), "Access", "Refresh");
  return sibling == name ? "" : token_at.substr(0, name_at) + sibling;
}

void describe_refresh_token(issuer::Grant& grant, const Table& app, const issuer::Account& account) {
  grant.consumes_input = placeholders(grant.call, account.url).contains("refresh_token");
  for (const char* key : {"retry_within", "refresh_token_at", "refresh_token_dead_codes"}) {
    if (!grant.consumes_input && app.has(key) && account.secret.named()) {
      app.fail(key, account.provider_name == "http" ? "needs a request that sends {refresh_token}"
                                                    : R"(needs `grant = "refresh_token"`)");
    }
  }
  if (!grant.consumes_input) return;
  grant.refresh_token_at = read_pointer(app, "refresh_token_at", beside_access_token(grant.token_at));
  if (grant.refresh_token_at.empty() && account.secret.named()) {
    app.fail("refresh_token_at", "is missing: say where a reply has the next refresh token, or it would be lost");
  }
  grant.refresh_token_dead_codes = app.labels("refresh_token_dead_codes");
  if (app.has("refresh_token_dead_codes") && !app.has("error_at")) {
    app.fail("refresh_token_dead_codes", "needs `error_at`, which says where the code is");
  }
  grant.retry_within = app.duration("retry_within", 0ms).value_or(0ms);
}

// Completes the outline of `oauth2` or `http`.
void describe(issuer::Provider& provider, const Table& app, const issuer::Account& account, bool allow_http) {
  issuer::Grant& grant = provider.token;
  if (account.provider_name == "http") {
    describe_http(provider, app);
  } else {
    describe_oauth2(grant.call, app, account);
  }
  refuse_mistyped_placeholders(app, grant.call, account.url);
  describe_refresh_token(grant, app, account);
  grant.expires_in_at = read_pointer(app, "expires_in_at", grant.expires_in_at);
  grant.expires_in_unit =
      app.named<Millis>("expires_in_unit", {{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}});
  grant.lifetime = app.duration("lifetime");
  using enum issuer::Refetch;
  grant.refetch = app.named<issuer::Refetch>(
                         "refetch", {{"replaces", replaces}, {"same", same}, {"extends", extends}, {"adds", adds}})
                      .value_or(grant.refetch);
  grant.window = app.duration("window", 0ms).value_or(0ms);
  if (app.has("window") && grant.refetch != same) app.fail("window", R"(needs `refetch = "same"`)");

  if (const auto probe = app.table("probe")) {
    provider.probe = read_probe(*probe, allow_http);
    require_token_alone(app, "probe", provider.probe->call, provider.probe->url);
  }
  if (app.has("dead_codes")) provider.dead_codes = app.labels("dead_codes");
  if (const auto authorize = app.table("authorize")) {
    authorize->allow({"query", "headers"});
    provider.authorize = read_call(*authorize);
    require_token_alone(app, "authorize", provider.authorize);
  }
  provider.endpoints = {net::parse_http_url(account.url).value_or(net::HttpUrl{}).origin};
}

std::vector<std::string> read_endpoints(const Table& app, bool allow_http) {
  std::vector<std::string> endpoints = app.labels("endpoints");
  if (endpoints.empty()) app.fail("endpoints", "is empty: list at least one URL, or leave it out");
  for (std::string& endpoint : endpoints) {
    if (const auto flaw = endpoint_flaw(endpoint, allow_http)) app.fail("endpoints", *flaw);
    endpoint = without_trailing_slashes(endpoint);
  }
  return endpoints;
}

void add_platform(issuer::Account& account, const Table& app) {
  issuer::Account merchants = account;
  merchants.provider = account.provider->platform->merchants;
  if (app.has("overlap")) {
    issuer::Provider adapted = *merchants.provider;
    adapted.token.overlap = account.provider->token.overlap;
    merchants.provider = std::make_shared<const issuer::Provider>(std::move(adapted));
  }
  account.merchants = std::make_shared<const issuer::Account>(std::move(merchants));
  account.push = std::make_shared<const issuer::PushSecrets>(app.secret("push_token"), app.secret("aes_key"),
                                                             app.secret("old_aes_key"));
}

}  // namespace

std::optional<std::string> url_flaw(std::string_view url, bool allow_http) {
  const auto parsed = net::parse_http_url(url);
  if (!parsed) return "must be an https:// URL in ASCII, with no user, password, space or #";
  if (parsed->secure || allow_http || net::is_loopback(parsed->address.host)) return std::nullopt;
  return "would send secrets in clear: use https://, or set `allow_http = true` in a config file";
}

std::optional<std::string> endpoint_flaw(std::string_view url, bool allow_http) {
  if (contains(url, "?")) return "must be a base URL, without a query";
  return url_flaw(url, allow_http);
}

std::string without_trailing_slashes(std::string_view url) {
  return std::string(url.substr(0, url.find_last_not_of('/') + 1));
}

Keys provider_keys(std::string_view provider) {
  if (provider == "wecom") return {"agent_id", "tickets"};
  if (!is_described_in_config(provider)) return {"tickets"};
  Keys keys{"url",     "scope",  "form",  "basic_auth", "expires_in_at", "expires_in_unit", "lifetime",
            "refetch", "window", "probe", "dead_codes", "authorize",     "account",         "retry_within"};
  if (provider == "oauth2") keys.emplace_back("grant");
  if (provider == "http") {
    keys.insert(keys.end(), {"json", "query", "headers", "token_at", "error_at", "ok_codes", "message_at",
                             "refresh_token_at", "refresh_token_dead_codes"});
  }
  return keys;
}

Keys provider_secrets(std::string_view provider) {
  if (issuer::builtin_provider(provider)->platform) return {"secret", "push_token", "aes_key", "old_aes_key"};
  return {"secret"};
}

issuer::Account read_account(const Table& app, const std::string& provider, bool allow_http) {
  issuer::Account account{.provider_name = provider,
                          .provider = issuer::builtin_provider(provider),
                          .appid = app.required_pasted("appid"),
                          .agent_id = app.label("agent_id").value_or(""),
                          .scope = app.text("scope").value_or(""),
                          .grant_name = app.label("account").value_or(""),
                          .secret = app.secret("secret")};
  if (provider == "oauth2") account.form = app.pairs("form").value_or(net::Pairs{});
  if (provider == "wecom" && account.agent_id.empty()) {
    app.fail("agent_id",
             "is missing: each WeCom agent has its own token; for a secret without an agent, such as that of contacts, "
             "any label will do");
  }

  if (is_described_in_config(provider) || app.has("overlap")) {
    issuer::Provider adapted = *account.provider;
    adapted.token.overlap = app.duration("overlap", 0ms).value_or(adapted.token.overlap);
    if (is_described_in_config(provider)) {
      account.url = read_url(app, allow_http);
      describe(adapted, app, account, allow_http);
    }
    account.provider = std::make_shared<const issuer::Provider>(std::move(adapted));
  }
  account.endpoints = app.has("endpoints") ? read_endpoints(app, allow_http) : account.provider->endpoints;
  if (account.provider->platform) add_platform(account, app);
  return account;
}

}  // namespace wxtoken::config
