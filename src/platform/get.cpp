#include "platform/get.hpp"

#include <fmt/core.h>

#include "platform/catalog.hpp"
#include "platform/codes.hpp"
#include "platform/health.hpp"
#include "platform/issuers.hpp"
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
  if (!after.is_active() && !after.is_unknown()) end_tokens(registry, {appid});
}

std::optional<Error> cause_in_outage(const Registry& registry, const std::string& appid, const Outage& outage) {
  const Merchant merchant = registry.find(appid);
  if (merchant.is_active()) return std::nullopt;
  if (std::optional<Error> refusal = refusal_of(registry, appid)) return refusal;
  const std::string_view state = has_waiting_code(registry, merchant)
                                     ? "the merchant's authorisation is stored on this host, and it gets a token"
                                     : "this host has not heard of the merchant: try again";
  return Error(Exit::unavailable, fmt::format("{}; {} when Redis is back", outage.what(), state));
}

// Repairs what it can. Returns why the merchant has no token, if the roster knows that better than its record.
std::optional<Error> look_into(host::Connections& connections, const config::App& app, const std::string& appid) {
  try {
    const Registry registry(connections, connections.config(), app, Registry::Reach::shared);
    error_from([&] { repair(connections, registry, appid); });
    return refusal_of(registry, appid);
  } catch (const Outage& outage) {
    return cause_in_outage({connections, connections.config(), app, Registry::Reach::this_host}, appid, outage);
  }
}

}  // namespace

token::Token get(host::Connections& connections, const config::App& app, const token::Credential& credential,
                 const token::Wanted& wanted) {
  try {
    return token::Source(connections, credential).get(wanted);
  } catch (const Error& error) {
    if (credential.merchant.empty()) {
      // Only a host that tries to fetch meets this cause by itself.
      if (error.code() == Exit::unavailable && awaits_first_push(connections, app)) throw no_verify_ticket(app);
      throw;
    }
    std::optional<Error> cause;
    best_effort([&] { cause = look_into(connections, app, credential.merchant); });
    if (cause) throw Error(*cause);
    // Without a new refresh token the backoff still holds, so the second try sends nothing.
    if (error.code() != Exit::refused) throw;
  }
  return token::Source(connections, credential).get(wanted);
}

}  // namespace wxtoken::platform
