#include "host/catalog.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"
#include "host/outputs.hpp"

namespace wxtoken::host {
namespace {

std::string identity_of(const config::App& app, const std::string& merchant) {
  return app.account.identity() + (merchant.empty() ? "" : "/" + merchant);
}

// `kind` is empty for a token, and `merchant` for the app's own credentials.
std::shared_ptr<token::Credential> describe(const config::Config& config, const config::App& app,
                                            const std::string& merchant, const std::string& kind) {
  const issuer::Account& account = merchant.empty() ? app.account : *app.account.merchants;
  const std::string name = merchant.empty() ? app.name : app.name + "/" + merchant;
  const issuer::Grant& grant = *account.provider->grant(kind);
  return std::make_shared<token::Credential>(
      token::Credential{.app = name,
                        .merchant = merchant,
                        .rules = {.app = name,
                                  .noun = grant.noun,
                                  .refetch = grant.refetch,
                                  .overlap = grant.overlap,
                                  .window = grant.window,
                                  .reask = grant.reask,
                                  .reask_after_report = grant.reask_after_report,
                                  .can_force = grant.forced.has_value(),
                                  .probe_every = app.probe_every.value_or(grant.probe_every),
                                  .consumes_input = grant.consumes_input,
                                  .retry_within = grant.retry_within,
                                  .trust_copy = app.trust_copy,
                                  .request_timeout = config.http.timeout},
                        .account = &account,
                        .grant = &grant,
                        .renewed_here = app.account.secret.named(),
                        .outputs = outputs_of(config, app, kind, merchant)});
}

std::shared_ptr<token::Credential> describe_token(const config::Config& config, const config::App& app,
                                                  const std::string& merchant, token::WrapIssuer wrap) {
  auto token = describe(config, app, merchant, "");
  token->name = token->app;
  token->wrap_issuer = std::move(wrap);
  token->kind = "access_token";
  token->keys = store::credential_keys(config.prefix, token->grant->noun, identity_of(app, merchant));
  if (token->rules.consumes_input)
    token->refresh_token_key = store::secret_key(config.prefix, "refresh:" + app.account.identity());
  token->rules.renew_every = app.renew_every;
  token->rules.request = app.account.request_digest();
  if (!token->rules.request.empty())
    token->rules.claimant = sha256_hex(join({config.host, app.file, app.name}, "\n")).substr(0, 12);
  token->rules.has_probe = token->account->provider->probe.has_value();
  return token;
}

}  // namespace

token::CredentialPtr token_of(const config::Config& config, const config::App& app, token::WrapIssuer wrap) {
  return describe_token(config, app, "", std::move(wrap));
}

token::CredentialPtr merchant_of(const config::Config& config, const config::App& app, token::CredentialPtr platform,
                                 const std::string& merchant, token::WrapIssuer wrap) {
  const auto token = describe_token(config, app, merchant, std::move(wrap));
  token->parent = std::move(platform);
  return token;
}

token::CredentialPtr child_of(const config::Config& config, const config::App& app, token::CredentialPtr parent,
                              const std::string& kind) {
  const auto child = describe(config, app, parent->merchant, kind);
  child->name = parent->name + "/" + kind;
  child->kind = kind;
  child->keys =
      store::credential_keys(config.prefix, child->grant->noun, identity_of(app, parent->merchant) + "/" + kind);
  child->parent = std::move(parent);
  return child;
}

token::Catalog catalog_of(const config::Config& config) {
  token::Catalog catalog;
  for (const config::App& app : config.apps) {
    const token::CredentialPtr token = catalog.emplace_back(token_of(config, app));
    if (app.account.merchants) continue;
    for (const std::string& kind : app.tickets) catalog.push_back(child_of(config, app, token, kind));
  }
  return catalog;
}

}  // namespace wxtoken::host
