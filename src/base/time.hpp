#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace wxtoken {

using namespace std::chrono_literals;
using Millis = std::chrono::milliseconds;

// A store's wall clock, since 1970. It alone decides expiry. The zero value means "never happened".
struct StoreClock {};
using StoreTime = std::chrono::time_point<StoreClock, Millis>;

// This host's monotonic clock, which also runs during a suspend. It times deadlines, and is never stored.
struct LocalClock {};
using LocalTime = std::chrono::time_point<LocalClock, Millis>;

// The time that has surely passed. Two readings can differ by a millisecond although they were a moment apart.
constexpr Millis at_least_between(LocalTime earlier, LocalTime later) { return std::max(later - earlier - 1ms, 0ms); }

constexpr Millis max_duration = std::chrono::days{366};

// "500ms", "30s", "5m", "2h", "1d" or a bare number of seconds, up to `max_duration`.
std::optional<Millis> parse_duration(std::string_view text);
constexpr std::string_view duration_syntax = "a duration such as 500ms, 30s, 5m or 2h, up to 366d";

// The two largest units, for people: "1h58m", "45s", "300ms". Negative durations read as zero.
std::string format_duration(Millis duration);

// In UTC, to the second.
std::string rfc3339(StoreTime time);

// For people: in this host's zone, as in "2027-01-02 21:30:00 +0800".
std::string local_time(StoreTime time);

// Rounded down, and never negative.
std::int64_t whole_seconds(Millis duration);

}  // namespace wxtoken
