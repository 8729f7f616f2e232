#include "platform/get.hpp"

#include "platform/catalog.hpp"
#include "platform/merchant_list.hpp"
#include "platform/merchant_tokens.hpp"

namespace wxtoken::platform {
namespace {

constexpr Millis between_looks = 50ms;

// Another process may be reading the list for the same reason.
void await_list(const Registry& registry) {
  System& system = registry.connections().system();
  const LocalTime deadline = system.now() + registry.config().http.timeout;
  while (registry.progress().busy_until != StoreTime{} && system.now() < deadline) system.sleep(between_looks);
}

void repair(host::Connections& connections, const Registry& registry, const std::string& appid) {
  if (const Merchant before = registry.find(appid); before.needs_new_token() && has_secret(registry.app())) {
    Calls calls(connections, registry.app());
    read_list(registry, calls, {{before}}, Urgency::routine);
    await_list(registry);
  }
  const Merchant after = registry.find(appid);
  if (!after.is_active() && after.version != StoreTime{}) end_tokens(registry, {appid});
}

}  // namespace

token::Token get(host::Connections& connections, const config::App& app, const token::Credential& credential,
                 const token::Wanted& wanted) {
  try {
    return token::Source(connections, credential).get(wanted);
  } catch (const Error& error) {
    if (credential.merchant.empty()) throw;
    best_effort([&] {
      const Registry registry(connections, connections.config(), app, Registry::Reach::shared);
      repair(connections, registry, credential.merchant);
    });
    const auto refusal = error_from([&] { require_merchant(connections, app, credential.merchant); });
    if (refusal && refusal->code() == Exit::usage) throw Error(*refusal);
    // Without a new refresh token the backoff still holds, so the second try sends nothing.
    if (error.code() != Exit::refused) throw;
  }
  return token::Source(connections, credential).get(wanted);
}

}  // namespace wxtoken::platform
