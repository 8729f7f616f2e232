#include "doctor/timer.hpp"

#include <fmt/core.h>

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

// A tick can last for two minutes, and is noted at its end.
constexpr Millis longest_silence = 3min;

std::string how_to_start(const config::Config& config) {
  if (config.file != "/etc/wxtoken/wxtoken.toml") return "add `* * * * * wxtoken refresh` to a crontab";
  return "run `systemctl enable --now wxtoken-refresh.timer`, or copy the example wxtoken.cron to /etc/cron.d/wxtoken";
}

Check check_tick(const host::TickNote& tick, StoreTime now) {
  const std::string ran = fmt::format("`wxtoken refresh` ran {} ago as {}", format_duration(now - tick.at), tick.user);
  if (tick.exit_status == 0) return {ok, "timer", ran};
  // What this user can read or see in the environment says nothing about the timer's user.
  const bool is_own_fault = tick.exit_status == static_cast<int>(Exit::config);
  return {is_own_fault ? failed : warning, "timer",
          fmt::format("{}, and exited {}: {}", ran, tick.exit_status, tick.error)};
}

}  // namespace

Checks check_timer(const config::Config& config, const std::vector<host::TickNote>& notes, StoreTime now) {
  if (notes.empty()) {
    return {
        {warning, "timer",
         fmt::format("no timer has run `wxtoken refresh` with this config yet, or its user cannot read the config or "
                     "write to state_dir: {}",
                     how_to_start(config))}};
  }
  Checks checks;
  for (const host::TickNote& tick : notes) {
    if (std::chrono::abs(now - tick.at) <= longest_silence) checks.push_back(check_tick(tick, now));
  }
  if (!checks.empty()) return checks;
  if (notes.back().at > now) {
    return {
        {warning, "timer", "this host's clock was set back since the last `wxtoken refresh`: check again in a minute"}};
  }
  // Otherwise a tick only keeps the copies current.
  return {{config.names_a_secret() || config.has_local_outputs() ? failed : warning, "timer",
           fmt::format("it has stopped, or does not run every minute: the last `wxtoken refresh` ran {} ago as {}; see "
                       "its log, or {}",
                       format_duration(now - notes.back().at), notes.back().user, how_to_start(config))}};
}

}  // namespace wxtoken::doctor
