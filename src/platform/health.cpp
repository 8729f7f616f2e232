#include "platform/health.hpp"

#include <fmt/core.h>

#include "issuer/platform.hpp"
#include "platform/issuers.hpp"

namespace wxtoken::platform {
namespace {

constexpr Millis failed_code_is_told_for = 1h;

std::string silence(const config::App& app, StoreTime pushed_at, StoreTime now) {
  const issuer::Provider& provider = *app.account.provider;
  const Millis left = pushed_at + provider.platform->ticket_lifetime - now;
  return fmt::format(
      "pushes have stopped: the last verify ticket is {} old, and {}: check that {}'s pushes reach /push/{}, then run "
      "`wxtoken refresh --now`",
      format_duration(now - pushed_at), left > 0ms ? "ends in " + format_duration(left) : "has ended", provider.title,
      app.name);
}

std::optional<Warning> warning_in(const Registry& registry) {
  const config::App& app = registry.app();
  const Progress progress = registry.progress();
  const StoreTime now = wall_clock();
  if (pushes_have_stopped(app, progress, now)) {
    if (registry.shared() == nullptr && !app.account.push->token.named()) {
      return Warning{rules::Part::redis, "while Redis is down, this host cannot tell whether pushes are arriving"};
    }
    if (!progress.has_had_a_push()) {
      return Warning{rules::Part::network, no_verify_ticket(app).what(), /*lacks_ticket=*/true};
    }
    return Warning{rules::Part::network, silence(app, progress.pushed_at, now)};
  }
  if (!progress.list_error.empty()) {
    return Warning{rules::Part::issuer, "the list of merchants could not be read: " + progress.list_error};
  }
  const std::string& merchant = progress.code_merchant;
  if (now > progress.code_failed_at + failed_code_is_told_for || registry.find(merchant).is_active())
    return std::nullopt;
  return Warning{rules::Part::issuer, fmt::format("{} has authorised the platform, but could not be added: {}",
                                                  merchant.empty() ? "a merchant" : merchant, progress.code_error)};
}

}  // namespace

bool pushes_have_stopped(const config::App& app, const Progress& progress, StoreTime now) {
  return now - progress.pushed_at > app.account.provider->platform->longest_silence;
}

bool awaits_first_push(host::Connections& connections, const config::App& app) {
  if (!app.account.merchants) return false;
  const Registry registry(connections, connections.config(), app, Registry::Reach::shared);
  bool awaits = false;
  best_effort([&] { awaits = !registry.progress().has_had_a_push(); });
  return awaits;
}

void note_failed_code(const Registry& registry, const std::string& merchant, const Error& error) {
  if (registry.shared() == nullptr) return;
  registry.update_progress([&](Progress progress, StoreTime) {
    progress.code_error = error.what();
    progress.code_merchant = merchant;
    progress.code_failed_at = wall_clock();
    return std::optional{progress};
  });
}

std::optional<Warning> warning_of(host::Connections& connections, const config::App& app) {
  std::optional<Warning> warning;
  const auto error = error_from([&] { warning = with_registry(connections, connections.config(), app, warning_in); });
  return error ? Warning{rules::Part::store, error->what()} : warning;
}

}  // namespace wxtoken::platform
