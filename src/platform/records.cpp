#include "platform/records.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace wxtoken::platform {
namespace {

constexpr std::size_t tickets_kept = 4;
constexpr Millis codes_kept_for = 6h;  // a code lives an hour at most

Json either(const Json& one, const Json& other) { return one.is_null() ? other : one; }

// A second push of the same second is a repeat, so it does not move the moment.
Moment later_leave(const Moment& one, const Moment& other) {
  return one.at == other.at ? std::min(one, other) : std::max(one, other);
}

void absorb(Merchant& merchant, const Merchant& other) {
  if (std::tie(other.version, other.refresh_token.reveal()) >
      std::tie(merchant.version, merchant.refresh_token.reveal())) {
    merchant.version = other.version;
    merchant.refresh_token = other.refresh_token;
  }
  merchant.authorized = std::max(merchant.authorized, other.authorized);
  merchant.left = later_leave(merchant.left, other.left);
  merchant.invalid = std::max(merchant.invalid, other.invalid);
  merchant.checked = std::max(merchant.checked, other.checked);
  merchant.revoked = std::max(merchant.revoked, other.revoked);
  merchant.revoked_seen = std::max(merchant.revoked_seen, other.revoked_seen);
  merchant.unknown = either(merchant.unknown, other.unknown);
}

void absorb(VerifyTicket& ticket, const VerifyTicket& other) {
  ticket.made = std::min(ticket.made, other.made);
  ticket.unknown = either(ticket.unknown, other.unknown);
}

void absorb(Code& code, const Code& other) {
  if (other.value.empty()) code.value = {};
  if (std::tie(other.attempts, other.tried_at, other.tried_by) >
      std::tie(code.attempts, code.tried_at, code.tried_by)) {
    code.attempts = other.attempts;
    code.tried_at = other.tried_at;
    code.tried_by = other.tried_by;
  }
  code.merchant = std::max(code.merchant, other.merchant);
  code.made = std::min(code.made, other.made);
  code.expires_at = std::max(code.expires_at, other.expires_at);
  code.failures = std::max(code.failures, other.failures);
  code.exchanged = code.exchanged || other.exchanged;
  code.unknown = either(code.unknown, other.unknown);
}

// One item for each key, sorted by key.
template <class Item, class KeyOf>
std::vector<Item> united(std::vector<Item> items, const std::vector<Item>& more, KeyOf key_of) {
  items.insert(items.end(), more.begin(), more.end());
  std::map<std::string, Item*> by_key;
  for (Item& item : items) {
    const auto [first, is_first] = by_key.emplace(std::invoke(key_of, item), &item);
    if (!is_first) absorb(*first->second, item);
  }
  std::vector<Item> result;
  result.reserve(by_key.size());
  for (const auto& [key, item] : by_key) result.push_back(std::move(*item));
  return result;
}

}  // namespace

Moment Moment::heard(StoreTime at, StoreTime now) {
  return {at == StoreTime{} ? std::chrono::floor<std::chrono::seconds>(now) : at, now};
}

Merchant Merchant::as_revoked(StoreTime now) const { return {.appid = appid, .revoked = version, .revoked_seen = now}; }

Merchant Merchant::with_token(Secret token, StoreTime now) const {
  return {.appid = appid, .refresh_token = std::move(token), .version = std::max(now, version + 1ms)};
}

Merchant Roster::find(const std::string& appid) const {
  const auto found = std::ranges::lower_bound(merchants, appid, {}, &Merchant::appid);
  return found != merchants.end() && found->appid == appid ? *found : Merchant{.appid = appid};
}

Roster merged(const Roster& one, const Roster& other) {
  return {united(one.merchants, other.merchants, &Merchant::appid), either(one.unknown, other.unknown)};
}

Roster roster_of(std::vector<Merchant> merchants) { return {united(std::move(merchants), {}, &Merchant::appid)}; }

PublicRoster without_secrets(Roster roster) {
  // What a later version has added may be secret too.
  for (Merchant& merchant : roster.merchants) {
    merchant.refresh_token = {};
    merchant.unknown = {};
  }
  return {{std::move(roster.merchants)}};
}

bool agree(const Roster& one, const Roster& other) {
  const auto facts = [](const Merchant& merchant) {
    return std::tie(merchant.appid, merchant.authorized, merchant.left, merchant.version, merchant.invalid,
                    merchant.checked, merchant.revoked);
  };
  return std::ranges::equal(one.merchants, other.merchants, {}, facts, facts);
}

Code Inbox::code(const std::string& id) const {
  const auto found = std::ranges::find(codes, id, &Code::id);
  return found == codes.end() ? Code{} : *found;
}

Inbox merged(const Inbox& one, const Inbox& other) {
  Inbox inbox{united(one.tickets, other.tickets, [](const VerifyTicket& ticket) { return ticket.value.reveal(); }),
              united(one.codes, other.codes, &Code::id), either(one.unknown, other.unknown)};
  std::ranges::stable_sort(inbox.tickets, std::greater{}, &VerifyTicket::made);
  if (inbox.tickets.size() > tickets_kept) inbox.tickets.resize(tickets_kept);

  StoreTime latest = inbox.ticket().made.seen;
  for (const Code& code : inbox.codes) latest = std::max(latest, code.made.seen);
  std::erase_if(inbox.codes, [&](const Code& code) { return code.made.seen + codes_kept_for < latest; });
  std::ranges::stable_sort(inbox.codes, {}, &Code::made);
  return inbox;
}

}  // namespace wxtoken::platform
