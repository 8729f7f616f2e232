#include "host/catalog.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"
#include "host/outputs.hpp"

namespace wxtoken::host {
namespace {

// `kind` is empty for the app's own token.
std::shared_ptr<token::Credential> describe(const config::Config& config, const config::App& app,
                                            const std::string& kind) {
  const issuer::Grant& grant = *app.account.provider->grant(kind);
  return std::make_shared<token::Credential>(
      token::Credential{.app = app.name,
                        .rules = {.noun = grant.noun,
                                  .refetch = grant.refetch,
                                  .overlap = grant.overlap,
                                  .window = grant.window,
                                  .reask = grant.reask,
                                  .reask_after_report = grant.reask_after_report,
                                  .can_force = grant.forced.has_value(),
                                  .probe_every = app.probe_every.value_or(grant.probe_every),
                                  .trust_copy = app.trust_copy,
                                  .request_timeout = config.http.timeout},
                        .account = &app.account,
                        .grant = &grant,
                        .renewed_here = app.account.secret.named(),
                        .outputs = outputs_of(config, app, kind)});
}

}  // namespace

token::CredentialPtr token_of(const config::Config& config, const config::App& app) {
  const auto token = describe(config, app, "");
  token->name = app.name;
  token->kind = "access_token";
  token->keys = store::credential_keys(config.prefix, token->grant->noun, app.account.identity());
  token->rules.renew_every = app.renew_every;
  token->rules.request = app.account.request_digest();
  if (!token->rules.request.empty())
    token->rules.claimant = sha256_hex(join({config.host, app.file, app.name}, "\n")).substr(0, 12);
  token->rules.has_probe = app.account.provider->probe.has_value();
  return token;
}

token::CredentialPtr child_of(const config::Config& config, const config::App& app, token::CredentialPtr parent,
                              const std::string& kind) {
  const auto child = describe(config, app, kind);
  child->name = parent->name + "/" + kind;
  child->kind = kind;
  child->keys = store::credential_keys(config.prefix, child->grant->noun, app.account.identity() + "/" + kind);
  child->parent = std::move(parent);
  return child;
}

token::Catalog catalog_of(const config::Config& config) {
  token::Catalog catalog;
  for (const config::App& app : config.apps) {
    const token::CredentialPtr token = catalog.emplace_back(token_of(config, app));
    for (const std::string& kind : app.tickets) catalog.push_back(child_of(config, app, token, kind));
  }
  return catalog;
}

}  // namespace wxtoken::host
