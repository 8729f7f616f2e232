#include "platform/codes.hpp"

#include <fmt/core.h>

#include "config/select.hpp"
#include "issuer/platform.hpp"
#include "platform/merchant_tokens.hpp"
#include "platform/push.hpp"

namespace wxtoken::platform {
namespace {

constexpr Millis longest_code_life = 1h;
constexpr Millis first_backoff = 30s;  // also how long a request may be under way
constexpr std::int64_t max_doublings = 3;
constexpr Millis last_chance = 5min;  // before a code expires
constexpr Millis time_for_codes = 20s;
constexpr int max_failed_codes = 3;

// The code as it is now ours to send, or nothing. The claim comes before the request, so that it bounds a crash too.
std::optional<Code> claim(const Registry& registry, const std::string& id, bool eager) {
  const std::string us = registry.connections().system().random_id();
  const Inbox inbox = registry.inbox().update([&](const Inbox& known) -> std::optional<Inbox> {
    Code code = known.code(id);
    if (!is_due(code, eager, wall_clock())) return std::nullopt;
    code.failures = code.attempts++;
    code.tried_at = wall_clock();
    code.tried_by = us;
    return merged(known, Inbox{.codes = {code}});
  });
  const Code code = inbox.code(id);
  return code.tried_by == us ? std::optional{code} : std::nullopt;
}

void finish(const Registry& registry, Code code) {
  code.value = {};
  registry.inbox().add({.codes = {std::move(code)}});
}

CodeFailure fail(const Registry& registry, Code code, const issuer::Trouble& trouble) {
  const auto& final_codes = registry.app().account.provider->platform->exchange.final_codes;
  const bool refused = std::ranges::count(final_codes, trouble.errcode) > 0;
  const bool is_final = refused || wall_clock() > code.expires_at;
  std::string message = trouble.message;
  if (is_final && !refused) message += "; the code has expired, so the merchant must authorise the platform again";
  code.failures = code.attempts;
  if (is_final) code.value = {};
  registry.inbox().add({.codes = {code}});
  return {code.merchant, Error(trouble.exit(), message), is_final, refused || !trouble.nothing_issued};
}

void enrol(const Registry& registry, const Code& code, const std::string& appid, const Secret& refresh_token) {
  const Merchant known = registry.vault_of(appid).read().find(appid);
  Merchant news = known.with_token(refresh_token, wall_clock());
  news.authorized = code.made;
  // A code that names no merchant, as from `authorize`, may have no time on the issuer's clock, but the issuer has just
  // accepted it.
  if (code.merchant.empty()) news.authorized = std::max(code.made, Moment{known.left.at, known.left.seen + 1ms});
  registry.add({news});
  doubt_token(registry, appid);
}

}  // namespace

Code new_code(const Secret& value, const std::string& merchant, const Moment& made, StoreTime expires_at) {
  return {.id = value.fingerprint(),
          .value = value,
          .merchant = merchant,
          .made = made,
          .expires_at = expires_at == StoreTime{} ? made.at + longest_code_life : expires_at};
}

bool is_due(const Code& code, bool eager, StoreTime now) {
  if (code.value.empty()) return false;
  if (code.attempts == 0 || (eager && code.failures == code.attempts)) return true;
  const std::int64_t doublings = eager ? 0 : std::clamp<std::int64_t>(code.attempts - 1, 0, max_doublings);
  return now >= code.tried_at + first_backoff * (1 << doublings);
}

std::vector<Code> due_codes(const Registry& registry, const Roster& roster, bool eager) {
  const StoreTime now = wall_clock();
  const auto can_wait = [&](const Code& code) {
    return registry.shared() == nullptr && roster.find(code.merchant).is_active() &&
           now + last_chance < code.expires_at;
  };
  std::vector<Code> codes = registry.inbox().read().codes;
  std::erase_if(codes, [&](const Code& code) { return !is_due(code, eager, now) || can_wait(code); });
  return codes;
}

bool has_waiting_code(const Registry& registry, const Merchant& merchant) {
  std::vector<Code> codes;
  const bool may_read_store = registry.app().account.secret.named();
  best_effort([&] { codes = (may_read_store ? registry.inbox().read() : registry.inbox().read_file()).codes; });
  return std::ranges::any_of(codes, [&](const Code& code) {
    return code.merchant == merchant.appid && !code.value.empty() && code.made > merchant.left;
  });
}

std::optional<CodeFailure> exchange(const Registry& registry, Calls& calls, const std::string& id, bool eager) {
  calls.prepare();
  std::optional<Code> claimed = claim(registry, id, eager);
  if (!claimed) return std::nullopt;
  Code& code = *claimed;
  if (!code.merchant.empty() && code.made < registry.find(code.merchant).left) {
    finish(registry, code);
    return std::nullopt;
  }

  const issuer::CodeExchange& format = registry.app().account.provider->platform->exchange;
  const Answer answer = calls.send(format.call, code.value);
  if (const auto* trouble = std::get_if<issuer::Trouble>(&answer)) return fail(registry, code, *trouble);
  const std::string appid = std::get<Json>(answer).at(format.merchant_at).string().value_or("");
  const Secret refresh_token{std::get<Json>(answer).at(format.refresh_token_at).string().value_or("")};
  if (!config::is_merchant_id(appid)) return fail(registry, code, calls.lacks("merchant"));

  code.exchanged = is_usable(refresh_token);
  // The reply must reach the disk even if Redis has failed since the claim.
  const auto store = [&](const Registry& where) {
    if (code.exchanged) enrol(where, code, appid, refresh_token);
    Code done = code;
    done.merchant = appid;
    finish(where, std::move(done));
  };
  if (!best_effort([&] { store(registry); })) {
    store(Registry(registry.connections(), registry.config(), registry.app(), Registry::Reach::this_host));
  }
  registry.connections().process().log.about(registry.app().name).step("authorized", {{"merchant", appid}});
  if (code.exchanged) return std::nullopt;
  return CodeFailure{appid,
                     Error(Exit::refused,
                           "the merchant granted no API permission, so it has no token: ask it to authorise the "
                           "platform again, with the permissions that you need"),
                     /*is_final=*/true};
}

std::vector<CodeFailure> exchange_all(const Registry& registry, Calls& calls, const std::vector<Code>& codes,
                                      bool eager) {
  System& system = registry.connections().system();
  const LocalTime deadline = system.now() + time_for_codes;
  std::vector<CodeFailure> failures;
  for (const Code& code : codes) {
    const bool keeps_failing = std::ranges::count(failures, false, &CodeFailure::is_final) >= max_failed_codes;
    if (keeps_failing || system.now() > deadline) break;
    if (auto failure = exchange(registry, calls, code.id, eager)) failures.push_back(std::move(*failure));
  }
  return failures;
}

}  // namespace wxtoken::platform
