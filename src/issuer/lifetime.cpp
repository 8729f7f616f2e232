#include "issuer/lifetime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "base/text.hpp"

namespace wxtoken::issuer {
namespace {

// Outside numbers can be too large for an integer.
using Seconds = std::chrono::duration<double>;

// Some servers send the number as text.
std::optional<double> number_in(const Json& value) {
  const auto text = value.string();
  return (text ? Json::parse(*text).value_or(Json{}) : value).number();
}

// RFC 3339 or an HTTP date, since 1970. A time without a zone could be in any.
std::optional<Seconds> parse_date(const std::string& text) {
  for (const char* format : {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%a, %d %b %Y %H:%M:%S"}) {
    std::tm time{};
    const char* end = ::strptime(text.c_str(), format, &time);
    if (end == nullptr) continue;
    std::string zone = replace_all(replace_all(end, "GMT", "Z"), "UTC", "Z");
    if (zone.starts_with('.')) zone.erase(0, zone.find_first_not_of(".0123456789"));
    end = ::strptime(zone.c_str(), "%z", &time);
    if (end == nullptr || *end != '\0') break;
    const long offset = time.tm_gmtoff;
    return Seconds(::timegm(&time) - offset);
  }
  return std::nullopt;
}

// A number that is far too large for a lifetime counts from 1970, in seconds or in ms, us or ns.
std::optional<Seconds> point_in_time(const Json& value, const Grant& grant) {
  const auto number = number_in(value);
  if (!number) return parse_date(value.string().value_or(""));
  const double least = grant.expires_in_unit == 1ms ? 1.5e12 : 1.5e9;  // in 2017
  if (*number < least) return std::nullopt;
  double seconds = *number;
  for (int unit = 0; unit < 3 && seconds >= 1e12; ++unit) seconds /= 1000;
  return Seconds(seconds);
}

std::optional<Seconds> length_of_time(const Json& value, const Grant& grant) {
  if (const auto number = number_in(value)) return *number * Seconds(grant.expires_in_unit.value_or(1s));
  const std::string text = value.string().value_or("");
  return parse_duration(text.starts_with("PT") ? lower_case(text.substr(2)) : text);  // ISO 8601 has PT2H
}

// Without fmod, which would have each start load libm.
Seconds rest_of(Seconds time, std::chrono::seconds unit) {
  return std::chrono::floor<Millis>(std::min<Seconds>(time, 1000 * max_duration)) % unit;
}

// As 60000 and 3600000 are. Few lifetimes have such a number of seconds.
bool is_whole_minutes_in_milliseconds(Seconds left) { return left >= 60'000s && rest_of(left, 60'000s) == 0s; }

// A long lifetime is a whole number of days, or just under, unless the issuer counts down the token that it repeats.
bool may_be_milliseconds(Seconds left, const Grant& grant) {
  const Seconds past_whole_days = rest_of(left, 24h);
  const bool whole_days = past_whole_days == 0s || past_whole_days > 24h - 10min;
  const Seconds longest_odd_one = grant.refetch == Refetch::same ? 31 * 24h : 72h;
  return is_whole_minutes_in_milliseconds(left) || (left > longest_odd_one && !whole_days);
}

Millis in_millis(Seconds time) { return std::chrono::floor<Millis>(time); }

}  // namespace

std::variant<Millis, LifetimeFlaw> read_lifetime(const Json& value, const Grant& grant, StoreTime now) {
  const auto configured = [&](std::string flaw, std::string advice) -> std::variant<Millis, LifetimeFlaw> {
    if (grant.lifetime) return *grant.lifetime;
    return LifetimeFlaw{std::move(flaw), std::move(advice)};
  };
  if (value.is_null()) {
    return configured("has no lifetime at " + grant.expires_in_at,
                      "set the app's `expires_in_at` if it is elsewhere, or else `lifetime`");
  }
  const std::optional<Seconds> end = point_in_time(value, grant);
  Seconds left = end ? Seconds(*end - now.time_since_epoch()) : length_of_time(value, grant).value_or(0s);
  if (end && left < 1s && left > -max_duration) {
    return LifetimeFlaw{"says that the token has already ended",
                        "check this host's clock, and the app's `expires_in_at`"};
  }
  if (left > 0s && left < 1s) {
    return LifetimeFlaw{"gives the token less than a second", "check the app's `expires_in_unit` and `expires_in_at`"};
  }
  if (left == 0s && value.string() && !number_in(value)) {
    return configured(
        fmt::format("has text at {} that is neither a duration nor a time with a zone", grant.expires_in_at),
        "set the app's `lifetime`");
  }
  if (left < 1s || left > max_duration) {
    return configured(fmt::format("has no lifetime from a second to a year at {}", grant.expires_in_at),
                      "set the app's `lifetime`, or `expires_in_unit` if the number is not in seconds");
  }

  const bool unit_is_known = end || grant.expires_in_unit || !number_in(value);
  if (!unit_is_known && !grant.lifetime && may_be_milliseconds(left, grant)) {
    return LifetimeFlaw{
        fmt::format("gives the lifetime {:.0f}, which is {} in seconds but {} in milliseconds", left.count(),
                    format_duration(in_millis(left)), format_duration(in_millis(left / 1000))),
        R"(set the app's `expires_in_unit` to "s" or "ms", or set its `lifetime`)"};
  }
  if (!grant.lifetime || left <= *grant.lifetime) return in_millis(left);
  // An issuer that counts from its own clock sends a little less than whole minutes.
  const bool is_just_under = left > 24h && rest_of(left, 60'000s) >= 59'000s;
  if (!unit_is_known && (is_whole_minutes_in_milliseconds(left) || is_just_under)) left /= 1000;
  return std::min(in_millis(left), *grant.lifetime);
}

}  // namespace wxtoken::issuer
