#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/secret.hpp"
#include "issuer/provider.hpp"

namespace wxtoken::issuer {

// What a platform needs to read pushes, as its console shows it.
struct PushSecrets {
  SecretSource token;
  SecretSource aes_key;
  SecretSource old_aes_key;  // while the key is being changed
};

// One app's standing with its issuer.
struct Account {
  std::string provider_name;
  std::shared_ptr<const Provider> provider;
  std::string appid;
  std::string agent_id;
  std::string scope;
  std::string grant_name;              // tells several grants of one client apart
  net::Pairs form;                     // what the config of an `oauth2` app adds to the request
  std::string url;                     // of the token request, for `oauth2` and `http`
  std::vector<std::string> endpoints;  // base URLs, without a trailing slash
  SecretSource secret;

  // Both are null unless this is a third-party platform.
  std::shared_ptr<const Account> merchants;  // the same account, with the provider of its merchants' tokens
  std::shared_ptr<const PushSecrets> push;

  // Where tokens are asked for, in order.
  [[nodiscard]] std::vector<std::string> token_urls() const { return url.empty() ? endpoints : std::vector{url}; }

  // Equal on every host that means the same token, whatever each calls the app.
  [[nodiscard]] std::string identity() const;

  // Tells apart two `http` apps of one identity that ask for different tokens. It covers the request as the config
  // spells it out, with its placeholders unfilled and in any order of keys. Empty if the config spells out none.
  [[nodiscard]] std::string request_digest() const;
};

}  // namespace wxtoken::issuer
