#include "base/time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <utility>

namespace wxtoken {
namespace {

struct Unit {
  std::string_view suffix;
  Millis length;
};

constexpr std::array units{Unit{"d", 24h}, Unit{"h", 1h}, Unit{"m", 1min}, Unit{"s", 1s}, Unit{"ms", 1ms}};

}  // namespace

std::optional<Millis> parse_duration(std::string_view text) {
  std::uint64_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  const std::string_view suffix = rest == text.end() ? "s" : std::string_view(rest, text.end());
  const auto* unit = std::ranges::find(units, suffix, &Unit::suffix);
  if (error != std::errc{} || unit == units.end()) return std::nullopt;
  if (std::cmp_greater(count, max_duration / unit->length)) return std::nullopt;
  return unit->length * static_cast<std::int64_t>(count);
}

std::string format_duration(Millis duration) {
  const auto* unit = std::ranges::find_if(units, [&](const Unit& u) { return duration >= u.length; });
  if (unit == units.end()) return "0s";
  std::string text = fmt::format("{}{}", duration / unit->length, unit->suffix);
  if (unit->length > 1s) {
    const Unit& next = *std::next(unit);
    const auto rest = duration % unit->length / next.length;
    if (rest > 0) text += fmt::format("{}{}", rest, next.suffix);
  }
  return text;
}

std::string rfc3339(StoreTime time) {
  const std::chrono::sys_seconds instant{std::chrono::seconds{whole_seconds(time.time_since_epoch())}};
  const auto midnight = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date{midnight};
  const std::chrono::hh_mm_ss clock{instant - midnight};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::string local_time(StoreTime time) {
  const std::time_t seconds = whole_seconds(time.time_since_epoch());
  std::tm parts{};
  std::array<char, 64> text{};
  ::localtime_r(&seconds, &parts);
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T %z", &parts)};
}

std::int64_t whole_seconds(Millis duration) { return std::max(duration, 0ms) / 1s; }

}  // namespace wxtoken
