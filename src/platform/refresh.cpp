#include "platform/refresh.hpp"

#include <fmt/core.h>

#include <deque>
#include <map>

#include "base/text.hpp"
#include "issuer/platform.hpp"
#include "platform/catalog.hpp"
#include "platform/codes.hpp"
#include "platform/health.hpp"
#include "platform/issuers.hpp"
#include "platform/merchant_list.hpp"
#include "platform/merchant_tokens.hpp"

namespace wxtoken::platform {
namespace {

// For so long, ticks look for what is left of a merchant that has left. A host may have been switched off meanwhile.
constexpr Millis clear_away_for = std::chrono::days{7};
// One fault, such as a published key that two platforms claim, can make thousands of merchants fail.
constexpr std::size_t max_failures_named = 20;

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

  // Before the renewals.
  void add_all(token::Catalog& catalog) {
    if (app_.merchants.empty()) catalog.push_back(token_);
    load();
    add_changed(catalog);
    if (eager_ && renews_) reporting([&] { start_pushes(); });
  }

  // Takes a merchant's error, since `look_for_news` may yet remove its cause, and one that has been explained already.
  bool takes_over(const token::Credential& credential, const Error& error) {
    if (credential.name == app_.name) {
      return has_told_of_no_ticket_ && contains(error.what(), no_verify_ticket(app_).what());
    }
    if (!credential.name.starts_with(app_.name + "/")) return false;
    held_.emplace(credential.merchant, error);
    return true;
  }

  // After the renewals. Adds the merchants that are new or have changed.
  void look_for_news(token::Catalog& catalog) {
    if (renews_ && !held_.empty()) load();  // the failed fetches may have brought news
    if (renews_ || (only_receives_pushes(app_) && !is_in_step_)) ask_where_possible();
    // Without the store, no merchant's token can be fetched.
    if (renews_ && is_in_step_) add_changed(catalog);
    reporting([&] { clear_away(); });
  }

  void report_the_rest() const {
    std::vector<Error> errors;
    for (const auto& [merchant, error] : held_) errors.push_back(error);
    if (errors.size() > max_failures_named + 1) {
      const auto rest = errors.begin() + max_failures_named;
      *rest = Error(std::ranges::max_element(rest, errors.end(), {}, &Error::code)->code(),
                    fmt::format("{0}: {1} more failures of merchants are not shown: see `wxtoken status {0}`",
                                app_.name, errors.end() - rest));
      errors.erase(rest + 1, errors.end());
    }
    for (const Error& error : errors) observer_.failed(error);
    for (const std::string& appid : app_.merchants) {
      if (!roster_.find(appid).is_active()) reporting([&] { require_merchant(connections_, app_, appid); }, appid);
    }
  }

 private:
  using Reach = Registry::Reach;

  [[nodiscard]] bool is_selected(const Merchant& merchant) const {
    return app_.merchants.empty() || std::ranges::count(app_.merchants, merchant.appid) > 0;
  }

  [[nodiscard]] Error named(const Error& error, const std::string& merchant) const {
    const std::string name = merchant.empty() ? app_.name : app_.name + "/" + merchant;
    return {error.code(), name + ": " + error.what()};
  }

  void report(const Error& error, const std::string& merchant = "") const { observer_.failed(named(error, merchant)); }

  // The tick itself reports an outage.
  template <class Step>
  void reporting(const Step& step, const std::string& merchant = "") const {
    best_effort([&] {
      if (const std::optional<Error> error = error_from(step)) report(*error, merchant);
    });
  }

  // Once, however many steps meet it.
  void report_about_store(const Error& error) {
    if (!std::exchange(store_failed_, true)) report(error);
  }

  void load() {
    std::optional<Error> failure;
    const auto read = [&](const Registry& registry) {
      roster_ = renews_ ? registry.sync(failure) : registry.update_copies();
      if (only_receives_pushes(app_)) registry.pass_on();
      is_in_step_ = registry.shared() != nullptr;
    };
    if (const auto error = error_from([&] { with_registry(connections_, config_, app_, read); })) failure = error;
    if (failure) report_about_store(*failure);
  }

  void add_changed(token::Catalog& catalog) {
    for (const Merchant& merchant : roster_.merchants) {
      if (!is_selected(merchant)) continue;
      const StoreTime version = merchant.is_active() ? merchant.version : StoreTime{};
      const auto [added, is_new] = added_.try_emplace(merchant.appid, version);
      if (!is_new && std::exchange(added->second, version) == version) continue;
      held_.erase(merchant.appid);
      if (merchant.is_active()) add_with_tickets(catalog, config_, app_, merchant_of(config_, app_, token_, merchant));
    }
  }

  [[nodiscard]] std::vector<std::string> recently_gone(const Roster& roster) const {
    std::vector<std::string> gone;
    for (const Merchant& merchant : roster.merchants) {
      if (merchant.is_active() || !is_selected(merchant)) continue;
      if (wall_clock() < merchant.gone_since() + clear_away_for) gone.push_back(merchant.appid);
    }
    return gone;
  }

  void clear_away() {
    std::vector<std::string> gone = recently_gone(roster_);
    if (gone.empty()) return;
    // One of them may have come back while the renewals ran.
    gone = recently_gone(
        with_registry(connections_, config_, app_, [](const Registry& registry) { return registry.roster(); }));
    const auto clear = [&](const Registry& registry) {
      for (const Ended& ended : end_tokens(registry, gone)) {
        const std::optional<Error> error = error_from([&] { unpublish(registry, ended); });
        if (error) held_.emplace(ended.credential->merchant, ended.credential->named(*error));
      }
    };
    // A host without the secret has only its copies and its files to clear.
    if (!renews_ || !is_in_step_) return clear(Registry(connections_, config_, app_, Reach::this_host));
    if (const auto error = error_from([&] { with_registry(connections_, config_, app_, clear); })) {
      report_about_store(*error);
    }
  }

  void start_pushes() {
    const std::optional<issuer::Call>& call = app_.account.provider->platform->start_pushes;
    const Progress progress = with_registry(connections_, config_, app_, std::mem_fn(&Registry::progress));
    if (!call || !pushes_have_stopped(app_, progress, wall_clock())) return;
    const Answer answer = Calls(connections_, app_).send_with_secret(*call);
    has_told_of_no_ticket_ = !progress.has_had_a_push();
    const std::string_view state =
        has_told_of_no_ticket_ ? "no push has brought a verify ticket yet" : "pushes have stopped";
    if (const auto* trouble = std::get_if<issuer::Trouble>(&answer)) {
      throw Error(trouble->exit(),
                  fmt::format("{}, and the request to start them failed: {}", state, trouble->message));
    }
    if (!has_told_of_no_ticket_) return;
    throw Error(Exit::unavailable, fmt::format("{}; {} has now been asked to start its pushes: wait up to 10 minutes, "
                                               "and if this stays, check that they reach /push/{}",
                                               state, app_.account.provider->title, app_.name));
  }

  // A code must not expire while Redis is down, nor while it refuses writes. Then no other host has it, so even one
  // that only receives pushes exchanges it.
  void ask_where_possible() {
    const auto ask_on = [&](Reach reach) { ask(Registry(connections_, config_, app_, reach)); };
    if (renews_) {
      std::optional<Error> refusal;
      const bool is_up = best_effort([&] { refusal = error_from([&] { ask_on(Reach::shared); }); });
      if (refusal) report_about_store(*refusal);
      if (is_up && !refusal) return;
    }
    reporting([&] { ask_on(Reach::this_host); });
  }

  void ask(const Registry& registry) {
    const std::vector<Code> codes = due_codes(registry, roster_, eager_);
    Urgency urgency = eager_ ? Urgency::now : Urgency::routine;
    if (codes.empty() && !list_is_due(registry, roster_, urgency)) return;
    Calls calls(connections_, app_);
    // The tick has said why the platform has no token.
    if (!best_effort([&] { calls.prepare(); })) {
      if (registry.shared() == nullptr) warn_of_expiry(codes);
      return;
    }

    const std::vector<CodeFailure> failures = exchange_all(registry, calls, codes, eager_);
    if (std::ranges::any_of(failures, &CodeFailure::may_be_used)) urgency = std::max(urgency, Urgency::soon);
    reporting([&] { read_list(registry, calls, roster_, urgency); });
    load();
    for (const CodeFailure& failure : failures) {
      if (roster_.find(failure.merchant).is_active()) continue;
      held_.emplace(failure.merchant, named(failure.error, failure.merchant));
      note_failed_code(registry, failure.merchant, failure.error);
    }
  }

  void warn_of_expiry(const std::vector<Code>& codes) {
    for (const Code& code : codes) {
      if (roster_.find(code.merchant).is_active()) continue;
      const Millis left = code.expires_at - wall_clock();
      const std::string advice = left > 0ms ? "bring Redis back within " + format_duration(left)
                                            : "it has expired, so ask the merchant to authorise the platform again";
      report({Exit::unavailable,
              "the code of an authorisation cannot be exchanged, as this host has no token of the platform: " + advice},
             code.merchant);
    }
  }

  host::Connections& connections_;
  const config::Config& config_;
  const config::App& app_;
  bool eager_;
  const tick::Observer& observer_;
  token::CredentialPtr token_;
  bool renews_;

  Roster roster_;
  bool is_in_step_ = false;                 // with the shared store
  std::map<std::string, StoreTime> added_;  // the version that each merchant was given to a tick with
  std::multimap<std::string, Error> held_;  // by merchant
  bool store_failed_ = false;
  bool has_told_of_no_ticket_ = false;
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
    return std::ranges::any_of(platforms, [&](Upkeep& platform) { return platform.takes_over(credential, error); });
  };
  token::Catalog news;
  tick::Deliveries deliveries;
  tick::renew(connections, catalog, eager, holding_back, deliveries);

  for (Upkeep& platform : platforms) platform.look_for_news(news);
  if (!news.empty()) tick::renew(connections, news, eager, holding_back, deliveries);
  for (const Upkeep& platform : platforms) platform.report_the_rest();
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
