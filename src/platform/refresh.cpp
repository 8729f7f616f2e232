#include "platform/refresh.hpp"

#include <fmt/core.h>

#include <deque>

#include "base/text.hpp"
#include "issuer/platform.hpp"
#include "platform/catalog.hpp"
#include "platform/codes.hpp"
#include "platform/health.hpp"
#include "platform/merchant_list.hpp"
#include "platform/merchant_tokens.hpp"

namespace wxtoken::platform {
namespace {

// Further codes are left to the next tick.
constexpr Millis time_for_codes = 20s;
constexpr int max_failed_codes = 3;

// Without Redis, only an authorisation that would be lost with its code is worth a request: the exchange replaces a
// known merchant's token, which other hosts may be using.
bool may_send(const Registry& registry, const Code& code, const Roster& roster) {
  if (registry.shared() != nullptr) return true;
  return registry.config().strategy == token::Strategy::fetch && !roster.find(code.merchant).is_active();
}

std::vector<Code> due_codes(const Registry& registry, const Roster& roster, bool eager) {
  std::vector<Code> codes = registry.inbox().read().codes;
  std::erase_if(
      codes, [&](const Code& code) { return !is_due(code, eager, wall_clock()) || !may_send(registry, code, roster); });
  return codes;
}

bool only_receives_pushes(const config::App& app) {
  return !app.account.secret.named() && app.account.push->token.named();
}

// One platform's part of one tick.
class Upkeep {
 public:
  Upkeep(host::Connections& connections, const config::App& app, bool eager, const tick::Observer& observer)
      : connections_(connections),
        config_(connections.config()),
        app_(app),
        eager_(eager),
        observer_(observer),
        token_(token_of(config_, app)),
        renews_(has_secret(app)) {}

  void add_all(token::Catalog& catalog) {
    if (app_.merchants.empty()) catalog.push_back(token_);
    load();
    add_changed(catalog);
  }

  // Takes the error if it is about a merchant, since `look_for_news` may yet remove its cause.
  bool holds_back(const token::Credential& credential, const Error& error) {
    if (!credential.name.starts_with(app_.name + "/") || credential.merchant.empty()) return false;
    held_.emplace(credential.merchant, error);
    return true;
  }

  // Adds the merchants that are new or have changed.
  void look_for_news(token::Catalog& catalog) {
    if (renews_) {
      if (!held_.empty()) load();  // the failed fetches may have brought news
      ask_where_possible();
      add_changed(catalog);
    }
    for (const auto& [merchant, error] : held_) observer_.failed(error);
    for (const std::string& appid : app_.merchants) {
      if (!roster_.find(appid).is_active()) reporting([&] { require_merchant(connections_, app_, appid); }, appid);
    }
  }

 private:
  void report(const Error& error, const std::string& merchant = "") const {
    const std::string name = merchant.empty() ? app_.name : app_.name + "/" + merchant;
    observer_.failed(Error(error.code(), name + ": " + error.what()));
  }

  // The tick itself reports an outage.
  template <class Step>
  void reporting(const Step& step, const std::string& merchant = "") const {
    best_effort([&] {
      if (const std::optional<Error> error = error_from(step)) report(*error, merchant);
    });
  }

  void load() {
    std::optional<Error> failure;
    const auto read = [&](const Registry& registry) {
      if (only_receives_pushes(app_)) registry.pass_on();
      roster_ = renews_ ? registry.sync(failure) : registry.update_copies();
      if (!renews_) return;
      std::vector<std::string> gone;
      for (const Merchant& merchant : roster_.merchants) {
        if (!merchant.is_active()) gone.push_back(merchant.appid);
      }
      leaving_ = end_tokens(registry, gone);
    };
    if (const auto error = error_from([&] { with_registry(connections_, config_, app_, read); })) failure = error;
    if (failure && !std::exchange(store_failed_, true)) report(*failure);
  }

  void add_changed(token::Catalog& catalog) {
    for (const Merchant& merchant : roster_.merchants) {
      if (!app_.merchants.empty() && std::ranges::count(app_.merchants, merchant.appid) == 0) continue;
      const StoreTime version = merchant.is_active() ? merchant.version : StoreTime{};
      const auto [added, is_new] = added_.try_emplace(merchant.appid, version);
      if (!is_new && std::exchange(added->second, version) == version) continue;
      held_.erase(merchant.appid);
      if (merchant.is_active()) {
        add_with_tickets(catalog, config_, app_, merchant_of(config_, app_, token_, merchant));
      } else if (!renews_ || leaving_.contains(merchant.appid)) {
        add_for_clean_up(catalog, merchant);
      }
    }
  }

  // The tick fetches nothing for these. It takes what is left of them out of the outputs and the copies.
  void add_for_clean_up(token::Catalog& catalog, const Merchant& merchant) const {
    token::Catalog credentials;
    add_with_tickets(credentials, config_, app_, merchant_of(config_, app_, token_, merchant));
    for (const token::CredentialPtr& credential : credentials) {
      auto unrenewed = std::make_shared<token::Credential>(*credential);
      unrenewed->renewed_here = false;
      catalog.push_back(std::move(unrenewed));
    }
  }

  // A code must not expire while Redis is down, nor while it refuses writes.
  void ask_where_possible() {
    std::optional<Error> refusal;
    const auto ask_on = [&](Registry::Reach reach) { ask(Registry(connections_, config_, app_, reach)); };
    const bool is_up = best_effort([&] { refusal = error_from([&] { ask_on(Registry::Reach::shared); }); });
    if (refusal && !std::exchange(store_failed_, true)) report(*refusal);
    if (refusal || !is_up) reporting([&] { ask_on(Registry::Reach::this_host); });
  }

  void ask(const Registry& registry) {
    Calls calls(connections_, app_);
    const std::optional<issuer::Call>& start_pushes = app_.account.provider->platform->start_pushes;
    if (eager_ && start_pushes && pushes_have_stopped(app_, registry.progress(), wall_clock())) {
      calls.send_with_secret(*start_pushes);  // `status` goes on warning until a push arrives
    }

    const std::vector<Code> codes = due_codes(registry, roster_, eager_);
    Urgency urgency = eager_ ? Urgency::now : Urgency::routine;
    if (codes.empty() && !list_is_due(registry, roster_, urgency)) return;
    // The tick has said why the platform has no token.
    if (!best_effort([&] { calls.prepare(); })) return;

    const std::vector<CodeFailure> failures = exchange_all(registry, calls, codes);
    if (std::ranges::any_of(failures, &CodeFailure::may_be_used)) urgency = std::max(urgency, Urgency::soon);
    reporting([&] { read_list(registry, calls, roster_, urgency); });
    load();
    for (const CodeFailure& failure : failures) {
      if (roster_.find(failure.merchant).is_active()) continue;
      report(failure.error, failure.merchant);
      note_failed_code(registry, failure.merchant, failure.error);
    }
  }

  std::vector<CodeFailure> exchange_all(const Registry& registry, Calls& calls, const std::vector<Code>& codes) const {
    const LocalTime deadline = connections_.system().now() + time_for_codes;
    std::vector<CodeFailure> failures;
    for (const Code& code : codes) {
      const bool keeps_failing = std::ranges::count(failures, false, &CodeFailure::is_final) >= max_failed_codes;
      if (keeps_failing || connections_.system().now() > deadline) break;
      if (auto failure = exchange(registry, calls, code.id, eager_)) failures.push_back(std::move(*failure));
    }
    return failures;
  }

  host::Connections& connections_;
  const config::Config& config_;
  const config::App& app_;
  bool eager_;
  const tick::Observer& observer_;
  token::CredentialPtr token_;
  bool renews_;

  Roster roster_;
  std::set<std::string> leaving_;           // their tokens may still be in outputs
  std::map<std::string, StoreTime> added_;  // the version that each merchant was given to a tick with
  std::multimap<std::string, Error> held_;  // by merchant
  bool store_failed_ = false;               // which is said once
};

}  // namespace

void refresh(host::Connections& connections, bool eager, const tick::Observer& observer) {
  const config::Config& config = connections.config();
  std::deque<Upkeep> platforms;
  token::Catalog catalog;
  for (const config::App& app : config.apps) {
    if (app.account.merchants) {
      platforms.emplace_back(connections, app, eager, observer).add_all(catalog);
    } else {
      add_with_tickets(catalog, config, app, token_of(config, app));
    }
  }
  tick::Observer holding_back = observer;
  holding_back.takes_over = [&](const token::Credential& credential, const Error& error) {
    return std::ranges::any_of(platforms, [&](Upkeep& platform) { return platform.holds_back(credential, error); });
  };
  token::Catalog news;
  tick::Deliveries deliveries;
  tick::renew(connections, catalog, eager, holding_back, deliveries);

  for (Upkeep& platform : platforms) platform.look_for_news(news);
  if (!news.empty()) tick::renew(connections, news, eager, observer, deliveries);
  tick::finish(deliveries, observer);
}

std::string describe_upkeep(host::Connections& connections, bool eager) {
  std::string text;
  for (const config::App& app : connections.config().apps) {
    if (!app.account.merchants || !has_secret(app)) continue;
    const Registry registry(connections, connections.config(), app, Registry::Reach::shared);
    const Roster roster = registry.roster();
    for (const Code& code : due_codes(registry, roster, eager)) {
      text += fmt::format("{}: would exchange the code of {}\n", app.name,
                          code.merchant.empty() ? "an authorisation" : printable(code.merchant));
    }
    if (list_is_due(registry, roster, eager ? Urgency::now : Urgency::routine)) {
      text += app.name + ": would read the list of merchants\n";
    }
  }
  return text;
}

}  // namespace wxtoken::platform
