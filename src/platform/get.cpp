#include "platform/get.hpp"

#include "platform/catalog.hpp"
#include "platform/merchant_list.hpp"
#include "platform/merchant_tokens.hpp"

namespace wxtoken::platform {
namespace {

// Returns whether the merchant has a new refresh token.
bool repair(host::Connections& connections, const Registry& registry, const std::string& appid) {
  const Merchant before = registry.find(appid);
  if (before.needs_new_token() && has_secret(registry.app())) {
    Calls calls(connections, registry.app());
    read_list(registry, calls, {{before}}, Urgency::routine);
  }
  const Merchant after = registry.find(appid);
  if (!after.is_active() && after.version != StoreTime{}) end_tokens(registry, {appid});
  return after.is_active() && after.version > before.version;
}

}  // namespace

token::Token get(host::Connections& connections, const config::App& app, const token::Credential& credential,
                 const token::Wanted& wanted) {
  try {
    return token::Source(connections, credential).get(wanted);
  } catch (const Error&) {
    if (credential.merchant.empty()) throw;
    bool repaired = false;
    best_effort([&] {
      const Registry registry(connections, connections.config(), app, Registry::Reach::shared);
      repaired = repair(connections, registry, credential.merchant);
    });
    const auto refusal = error_from([&] { require_merchant(connections, app, credential.merchant); });
    if (refusal && refusal->code() == Exit::usage) throw Error(*refusal);
    if (!repaired) throw;
  }
  return token::Source(connections, credential).get(wanted);
}

}  // namespace wxtoken::platform
