#include "platform/issuers.hpp"

#include <fmt/core.h>

#include "issuer/http_issuer.hpp"
#include "issuer/platform.hpp"
#include "platform/push.hpp"
#include "platform/registry.hpp"

namespace wxtoken::platform {
namespace {

using issuer::Issuer;

// What the two have in common.
class WithInput : public Issuer {
 public:
  WithInput(token::Connections& connections, const config::Config& config, const config::App& app,
            std::unique_ptr<Issuer> plain)
      : connections_(connections), config_(config), app_(app), plain_(std::move(plain)) {}

  issuer::Verdict probe(const Secret& token, Millis timeout) override { return plain_->probe(token, timeout); }

 protected:
  [[nodiscard]] const config::App& app() const { return app_; }
  [[nodiscard]] Issuer& plain() const { return *plain_; }

  template <class Work>
  [[nodiscard]] auto on_registry(const Work& work) const {
    return with_registry(connections_, config_, app_, work);
  }

 private:
  token::Connections& connections_;
  const config::Config& config_;
  const config::App& app_;
  std::unique_ptr<Issuer> plain_;
};

class PlatformIssuer final : public WithInput {
 public:
  using WithInput::WithInput;

  void prepare() override {
    if (ticket().empty()) throw no_verify_ticket(app());
    plain().prepare();
  }

  // It covers the ticket, so that a new one ends the backoff after an old one was refused.
  std::string secret_digest() override {
    const std::string of_secret = plain().secret_digest();
    return issuer::digest_of(Secret{of_secret + ticket().reveal()});
  }

  issuer::Fetched fetch(const issuer::FetchOptions& options) override {
    issuer::FetchOptions with_ticket = options;
    with_ticket.input = ticket();
    return plain().fetch(with_ticket);
  }

 private:
  const Secret& ticket() {
    if (!ticket_)
      ticket_ = on_registry([](const Registry& registry) { return registry.inbox().read().ticket().value; });
    return *ticket_;
  }

  std::optional<Secret> ticket_;
};

class MerchantIssuer final : public WithInput {
 public:
  MerchantIssuer(token::Connections& connections, const config::Config& config, const config::App& app,
                 std::unique_ptr<Issuer> plain, Merchant merchant)
      : WithInput(connections, config, app, std::move(plain)), merchant_(std::move(merchant)) {}

  void prepare() override { plain().prepare(); }

  // A new refresh token ends the backoff, as a corrected secret does.
  std::string secret_digest() override { return issuer::digest_of(refresh_token()); }

  issuer::Fetched fetch(const issuer::FetchOptions& options) override {
    issuer::FetchOptions with_token = options;
    with_token.input = refresh_token();
    with_token.merchant = merchant_.appid;
    issuer::Fetched outcome = plain().fetch(with_token);
    if (const std::optional<Merchant> news = news_in(outcome)) {
      // If this fails, the next fetch or the list brings the same news.
      best_effort([&] { on_registry([&](const Registry& registry) { registry.add({*news}); }); });
    }
    return outcome;
  }

 private:
  const Secret& refresh_token() {
    if (!merchant_.refresh_token.empty()) return merchant_.refresh_token;
    if (app().account.secret.load().empty()) {
      throw Error(Exit::config, "only a host that has the secret may read a merchant's refresh token");
    }
    const std::string appid = merchant_.appid;
    const Merchant stored =
        on_registry([&](const Registry& registry) { return registry.vault_of(appid).read().find(appid); });
    if (!stored.is_active()) throw not_a_merchant(app(), stored);
    merchant_ = stored;
    return merchant_.refresh_token;
  }

  [[nodiscard]] std::optional<Merchant> news_in(const issuer::Fetched& outcome) const {
    if (const auto* issued = std::get_if<issuer::Issued>(&outcome)) {
      const Secret& token = is_usable(issued->refresh_token) ? issued->refresh_token : merchant_.refresh_token;
      if (token == merchant_.refresh_token && !merchant_.needs_new_token()) return std::nullopt;
      return merchant_.with_token(token, wall_clock());
    }
    const issuer::Platform& platform = *app().account.provider->platform;
    const std::string& errcode = std::get<issuer::Trouble>(outcome).errcode;
    if (errcode.empty()) return std::nullopt;
    if (errcode == platform.left_code) return merchant_.as_revoked(wall_clock());
    if (errcode != platform.bad_refresh_token_code || merchant_.needs_new_token()) return std::nullopt;
    return Merchant{.appid = merchant_.appid, .invalid = merchant_.version};
  }

  Merchant merchant_;
};

}  // namespace

token::WrapIssuer with_verify_ticket(const config::Config& config, const config::App& app) {
  return [&config, &app](token::Connections& connections, std::unique_ptr<Issuer> plain) {
    return std::make_unique<PlatformIssuer>(connections, config, app, std::move(plain));
  };
}

token::WrapIssuer with_refresh_token(const config::Config& config, const config::App& app, Merchant merchant) {
  return [&config, &app, known = std::move(merchant)](token::Connections& connections, std::unique_ptr<Issuer> plain) {
    return std::make_unique<MerchantIssuer>(connections, config, app, std::move(plain), known);
  };
}

Error no_verify_ticket(const config::App& app) {
  return {Exit::unavailable,
          fmt::format("no push has brought a verify ticket yet: check that {}'s pushes reach /push/{}, run `wxtoken "
                      "refresh --now` on a host that has the secret to start them, and wait up to 10 minutes",
                      app.account.provider->title, app.name)};
}

Error not_a_merchant(const config::App& app, const Merchant& merchant) {
  if (merchant.is_unknown()) {
    return {Exit::usage, fmt::format("unknown merchant: check the appid; if it has only just authorised the platform, "
                                     "run `wxtoken refresh --now {}` on a host that has the secret",
                                     app.name)};
  }
  return {Exit::usage, "the merchant has left the platform: ask it to authorise the platform again"};
}

}  // namespace wxtoken::platform
