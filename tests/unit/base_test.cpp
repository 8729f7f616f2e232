#include <doctest/doctest.h>

#include <random>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "base/utf8.hpp"
#include "net/url.hpp"

namespace wxtoken {
namespace {

TEST_CASE("durations have a unit or mean seconds, and anything else is refused") {
  CHECK(parse_duration("500ms") == 500ms);
  CHECK(parse_duration("30") == 30s);
  CHECK(parse_duration("5m") == 5min);
  CHECK(parse_duration("366d") == max_duration);
  for (const char* bad : {"", "s", "-1", "+1", "1.5h", "1h30m", " 5s", "5 s", "5S", "367d", "99999999999999999999"}) {
    CHECK_MESSAGE(!parse_duration(bad), bad);
  }
}

TEST_CASE("durations and times are shown for people") {
  CHECK(format_duration(1h + 58min + 59s) == "1h58m");
  CHECK(format_duration(2h) == "2h");
  CHECK(format_duration(45s + 900ms) == "45s");
  CHECK(format_duration(300ms) == "300ms");
  CHECK(format_duration(-5s) == "0s");
  CHECK(rfc3339(StoreTime{1'709'251'199'999ms}) == "2024-02-29T23:59:59Z");
}

TEST_CASE("the time between two readings of the clock is never overstated, and is short by less than 2 ms") {
  using std::chrono::microseconds;
  const auto reading = [](microseconds time) { return LocalTime{std::chrono::floor<Millis>(time)}; };
  for (microseconds start = 0us; start < 1ms; start += 250us) {
    for (microseconds passed = 0us; passed < 4ms; passed += 250us) {
      const Millis counted = at_least_between(reading(start), reading(start + passed));
      CHECK(counted <= passed);
      CHECK(counted > passed - 2ms);
    }
  }
}

TEST_CASE("outside text keeps its Chinese and loses all that could steer a terminal") {
  CHECK(printable("商城 ok") == "商城 ok");
  CHECK(printable("a\x1b[2J\n") == R"(a\x1b[2J\x0a)");
  CHECK(printable("\xC2\x9B") == R"(\xc2\x9b)");
  CHECK(printable("\xC9\xCC") == R"(\xc9\xcc)");
  CHECK(display_width("商城ab") == 6);
  CHECK(abbreviate("商城商城", 7) == "商城...");
}

TEST_CASE("any bytes become printable, and survive percent-encoding") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 12, ' ');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string shown = printable(bytes);
    REQUIRE(is_utf8(shown));
    REQUIRE(printable(shown) == shown);
    REQUIRE(net::percent_decode(net::percent_encode(bytes)) == bytes);
  }
}

TEST_CASE("a placeholder's value is not scanned again, and other braces stay") {
  const Lookup lookup = [](std::string_view name) {
    return name == "a" ? std::optional<std::string>{"{a}"} : std::nullopt;
  };
  CHECK(expand(R"({"x":"{a}"} {b} {{a}})", lookup) == R"({"x":"{a}"} {b} {{a}})");
  CHECK(expand("<{a}>", [](std::string_view) { return "1"; }) == "<1>");
}

TEST_CASE("only a near miss gets a suggestion") {
  CHECK(suggestion("refesh", {"refresh", "get"}) == "; did you mean `refresh`?");
  CHECK(suggestion("frobnicate", {"refresh", "get"}).empty());
}

TEST_CASE("JSON that is cut off or nests too deeply is refused without an exception") {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(Json::parse(nested(Json::max_depth)));
  CHECK_FALSE(Json::parse(nested(Json::max_depth + 1)));
  CHECK(Json::parse(R"(["\")" + std::string(100, '[') + R"("])"));
  CHECK_FALSE(Json::parse(R"({"access_token":"abc)"));
  CHECK_FALSE(Json::parse("18446744073709551615").value().integer());
}

TEST_CASE("an HTTP URL cannot hide its real host") {
  CHECK(net::parse_http_url("https://[::1]:8443/a?b").value().origin == "https://[::1]:8443");
  for (const char* bad :
       {"ftp://a", "http://127.0.0.1@b.invalid", "http://a\\@b", "http://", "http://a:0", "http://a/#b"}) {
    CHECK_MESSAGE(!net::parse_http_url(bad), bad);
  }
  CHECK(net::is_loopback("127.1.2.3"));
  CHECK_FALSE(net::is_loopback("127.0.0.1.example.invalid"));
}

}  // namespace
}  // namespace wxtoken
