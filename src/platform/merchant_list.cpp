#include "platform/merchant_list.hpp"

#include <map>

#include "config/select.hpp"
#include "issuer/platform.hpp"
#include "platform/push.hpp"

namespace wxtoken::platform {
namespace {

constexpr Millis list_every = 1h;
constexpr Millis recheck_every = 10min;  // for a refused refresh token that the list still has
constexpr Millis time_limit = 30s;
constexpr Millis first_backoff = 1min;
constexpr std::int64_t max_doublings = 5;

struct Entry {
  Secret refresh_token;  // empty until a code of this merchant has been exchanged
  StoreTime authorized_at;
};

struct Listing {
  StoreTime started;
  std::map<std::string, Entry> entries;
  std::optional<issuer::Trouble> trouble;  // that ended it early
  bool is_whole = false;                   // no page missed anyone, going by the total that each one gave
};

bool is_due(const Progress& progress, const Roster& known, Urgency urgency, StoreTime now) {
  if (now < progress.busy_until) return false;
  if (urgency == Urgency::now) return true;
  if (progress.attempts > 0) return now >= progress.retry_at;
  const Millis age = std::chrono::abs(now - progress.listed_at);
  const auto calls_for_it = [&](const Merchant& merchant) {
    return merchant.needs_new_token() && (merchant.checked != merchant.version || age >= recheck_every);
  };
  return urgency == Urgency::soon || age >= list_every || std::ranges::any_of(known.merchants, calls_for_it);
}

Listing read_pages(Calls& calls, const issuer::MerchantList& format, System& system) {
  const LocalTime deadline = system.now() + time_limit;
  Listing listing{.started = wall_clock(), .is_whole = true};
  std::optional<std::int64_t> total;
  for (std::int64_t offset = 0; !total || offset < *total;) {
    issuer::Call call = format.call;
    call.json = call.json.with({{format.offset_in, offset}});
    const Answer answer = system.now() < deadline ? calls.send(call) : calls.lacks("last page after 30s");
    const Json* page = std::get_if<Json>(&answer);
    const auto new_total = page != nullptr ? page->at(format.total_at).integer() : std::nullopt;
    if (!new_total) {
      listing.trouble = page != nullptr ? calls.lacks("count of merchants") : std::get<issuer::Trouble>(answer);
      break;
    }
    listing.is_whole = listing.is_whole && total.value_or(*new_total) == new_total;
    total = new_total;

    const std::size_t before = listing.entries.size();
    for (const Json& item : page->at(format.items_at).items()) {
      ++offset;
      const std::string appid = item.at(format.merchant_at).string().value_or("");
      if (!config::is_merchant_id(appid)) continue;
      listing.entries[appid] = {Secret{item.at(format.refresh_token_at).string().value_or("")},
                                time_from(item.at(format.time_at).integer())};
    }
    if (listing.entries.size() == before) break;
  }
  listing.is_whole = listing.is_whole && !listing.trouble && std::ssize(listing.entries) == total;
  return listing;
}

// `known` was read before the list, so whatever has been stored since then wins over this news.
std::optional<Merchant> news_of(const Merchant& known, const Entry& entry, StoreTime started) {
  if (!is_usable(entry.refresh_token)) return std::nullopt;
  const bool changed = entry.refresh_token != known.refresh_token;
  const bool was_revoked = known.revoked == known.version;
  if (!changed && !was_revoked && entry.authorized_at <= known.authorized.at) return std::nullopt;
  Merchant news = changed || was_revoked ? known.with_token(entry.refresh_token, started) : Merchant{known.appid};
  news.authorized = {entry.authorized_at, changed ? started : StoreTime{}};
  // Only a new authorisation changes a refresh token.
  if (changed && !known.refresh_token.empty()) news.authorized.at = std::max(entry.authorized_at, known.left.at);
  return news;
}

std::vector<Merchant> news_in(const Listing& listing, const Roster& known) {
  std::vector<Merchant> all;
  for (const auto& [appid, entry] : listing.entries) {
    if (auto news = news_of(known.find(appid), entry, listing.started)) all.push_back(std::move(*news));
  }
  for (const Merchant& merchant : known.merchants) {
    if (listing.trouble || !merchant.needs_new_token()) continue;
    // The issuer refuses its refresh token and does not list it: that is one way to say that it has left.
    const bool has_left = listing.is_whole && !listing.entries.contains(merchant.appid);
    all.push_back(has_left ? merchant.as_revoked(listing.started)
                           : Merchant{.appid = merchant.appid, .checked = merchant.version});
  }
  return all;
}

// The claim comes before the first request, so that it bounds a crash too.
bool claim(const Registry& registry, const Roster& known, Urgency urgency) {
  const std::string us = registry.connections().system().random_id();
  const auto change = [&](Progress progress, StoreTime now) -> std::optional<Progress> {
    if (!is_due(progress, known, urgency, now)) return std::nullopt;
    progress.tried_by = us;
    progress.busy_until = now + time_limit + registry.config().http.timeout;
    progress.retry_at = now + first_backoff * (1 << std::clamp<std::int64_t>(progress.attempts++, 0, max_doublings));
    return progress;
  };
  return registry.update_progress(change).tried_by == us;
}

void conclude(const Registry& registry, const std::optional<issuer::Trouble>& trouble) {
  registry.update_progress([&](Progress progress, StoreTime now) {
    progress.busy_until = {};
    progress.list_error = trouble ? trouble->message : "";
    if (trouble) {
      progress.retry_at = std::max(progress.retry_at, now + trouble->wait);
    } else {
      progress.listed_at = now;
      progress.attempts = 0;
    }
    return std::optional{progress};
  });
}

}  // namespace

bool list_is_due(const Registry& registry, const Roster& known, Urgency urgency) {
  if (registry.shared() == nullptr || !registry.app().account.provider->platform->list) return false;
  bool due = false;
  registry.update_progress([&](const Progress& progress, StoreTime now) {
    due = is_due(progress, known, urgency, now);
    return std::optional<Progress>{};
  });
  return due;
}

void read_list(const Registry& registry, Calls& calls, const Roster& known, Urgency urgency) {
  if (!list_is_due(registry, known, urgency)) return;
  calls.prepare();
  if (!claim(registry, known, urgency)) return;

  std::optional<Error> ignored;  // the tick reports it
  const Roster before = registry.sync(ignored);
  const Listing listing =
      read_pages(calls, registry.app().account.provider->platform->list.value(), registry.connections().system());
  const std::string count = std::to_string(listing.entries.size());
  registry.connections().process().log.about(registry.app().name).step("list", {{"merchants", count}});
  registry.add(news_in(listing, before));
  conclude(registry, listing.trouble);
  if (listing.trouble) {
    throw Error(listing.trouble->exit(), "cannot read the list of merchants: " + listing.trouble->message);
  }
}

}  // namespace wxtoken::platform
