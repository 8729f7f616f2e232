#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "issuer/account.hpp"
#include "issuer/issuer.hpp"
#include "rules/rules.hpp"
#include "sink/sink.hpp"
#include "store/keys.hpp"

namespace wxtoken::token {

class Connections;

// Wraps a plain issuer in one that adds a stored input to each fetch, such as a refresh token.
using WrapIssuer = std::function<std::unique_ptr<issuer::Issuer>(Connections&, std::unique_ptr<issuer::Issuer>)>;

// One value that an issuer grants and that expires, such as a token or a ticket.
struct Credential {
  std::string name;      // "shop", "shop/jsapi" or "platform/APPID/jsapi"
  std::string app;       // "shop" or "platform/APPID"
  std::string merchant;  // that APPID, or empty
  std::string kind;      // "access_token" or "jsapi"
  store::CredentialKeys keys;
  std::string refresh_token_key;  // if its request consumes one
  rules::Rules rules;

  const issuer::Account* account = nullptr;
  const issuer::Grant* grant = nullptr;
  std::shared_ptr<const Credential> parent;  // if fetching this one takes that one's value, in place of a secret
  bool renewed_here = false;                 // by `refresh` on this host
  std::vector<std::shared_ptr<const sink::Sink>> outputs;
  WrapIssuer wrap_issuer;  // unless the plain one will do

  // What its keys end in if another app, with another request, has claimed them.
  [[nodiscard]] std::string own_suffix() const { return rules.request.empty() ? "" : ":" + rules.request; }

  [[nodiscard]] Error named(const Error& error) const { return {error.code(), name + ": " + error.final_word()}; }

  template <class Work>
  [[nodiscard]] auto naming_errors(const Work& work) const {
    try {
      return work();
    } catch (const Error& error) {
      throw named(error);
    }
  }
};

using CredentialPtr = std::shared_ptr<const Credential>;

// Credentials as a tree: each comes after its parent.
using Catalog = std::vector<CredentialPtr>;

}  // namespace wxtoken::token
