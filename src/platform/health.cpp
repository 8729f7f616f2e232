#include "platform/health.hpp"

#include <fmt/core.h>

#include "issuer/platform.hpp"
#include "platform/registry.hpp"

namespace wxtoken::platform {
namespace {

std::string silence(const config::App& app, StoreTime pushed_at, StoreTime now) {
  const issuer::Provider& provider = *app.account.provider;
  const std::string advice = fmt::format("check that {}'s pushes reach /push/{}", provider.title, app.name);
  if (pushed_at == StoreTime{}) return "no push has brought a verify ticket yet: " + advice;
  const Millis left = pushed_at + provider.platform->ticket_lifetime - now;
  return fmt::format("pushes have stopped: the last verify ticket is {} old, and {}: {}",
                     format_duration(now - pushed_at), left > 0ms ? "ends in " + format_duration(left) : "has ended",
                     advice);
}

}  // namespace

bool pushes_have_stopped(const config::App& app, const Progress& progress, StoreTime now) {
  return now - progress.pushed_at > app.account.provider->platform->longest_silence;
}

std::optional<Warning> warning_of(host::Connections& connections, const config::App& app) {
  Progress progress;
  const auto error = error_from(
      [&] { progress = with_registry(connections, connections.config(), app, std::mem_fn(&Registry::progress)); });
  if (error) return Warning{rules::Part::store, error->what()};
  const StoreTime now = wall_clock();
  if (pushes_have_stopped(app, progress, now))
    return Warning{rules::Part::network, silence(app, progress.pushed_at, now)};
  if (progress.list_error.empty()) return std::nullopt;
  return Warning{rules::Part::issuer, "the list of merchants could not be read: " + progress.list_error};
}

}  // namespace wxtoken::platform
