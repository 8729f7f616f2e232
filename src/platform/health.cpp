#include "platform/health.hpp"

#include <fmt/core.h>

#include "issuer/platform.hpp"

namespace wxtoken::platform {
namespace {

constexpr Millis failed_code_is_told_for = 1h;

std::string silence(const config::App& app, StoreTime pushed_at, StoreTime now) {
  const issuer::Provider& provider = *app.account.provider;
  const std::string advice = fmt::format("check that {}'s pushes reach /push/{}", provider.title, app.name);
  if (pushed_at == StoreTime{}) return "no push has brought a verify ticket yet: " + advice;
  const Millis left = pushed_at + provider.platform->ticket_lifetime - now;
  return fmt::format("pushes have stopped: the last verify ticket is {} old, and {}: {}",
                     format_duration(now - pushed_at), left > 0ms ? "ends in " + format_duration(left) : "has ended",
                     advice);
}

std::optional<Warning> warning_in(const Registry& registry) {
  const config::App& app = registry.app();
  const Progress progress = registry.progress();
  const StoreTime now = wall_clock();
  if (pushes_have_stopped(app, progress, now)) {
    return Warning{rules::Part::network, silence(app, progress.pushed_at, now), progress.pushed_at == StoreTime{}};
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
