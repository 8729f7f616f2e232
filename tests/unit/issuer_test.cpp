#include <doctest/doctest.h>

#include "base/text.hpp"
#include "issuer/builtin.hpp"
#include "issuer/lifetime.hpp"
#include "issuer/reply.hpp"

namespace wxtoken::issuer {
namespace {

constexpr StoreTime now{1'800'000'000s};  // 2027-01-15T08:00:00Z

// The lifetime, or else the advice.
std::string lifetime_of(const std::string& json, const Grant& grant = {}) {
  const auto result = read_lifetime(Json::parse(json).value(), grant, now);
  const auto* flaw = std::get_if<LifetimeFlaw>(&result);
  return flaw != nullptr ? flaw->advice : format_duration(std::get<Millis>(result));
}

TEST_CASE("a lifetime may be a number, text, or a point in time") {
  for (const char* json :
       {"3600", "3600.0", R"("3600")", R"("3600.0")", R"("3600s")", R"("1h")", "1800003600", R"("1800003600")",
        "1800003600000", R"("2027-01-15T09:00:00Z")", R"("2027-01-15T17:00:00.123+08:00")",
        R"("2027-01-15 04:00:00 -0500")", R"("PT1H")", R"("Fri, 15 Jan 2027 09:00:00 GMT")",
        R"("2027-01-15 09:00:00 UTC")", "1800003600000000", "1800003600000000000"}) {
    CHECK_MESSAGE(lifetime_of(json) == "1h", json);
  }
  CHECK(lifetime_of("60", {.expires_in_unit = 1min}) == "1h");
  CHECK(lifetime_of("86400000", {.expires_in_unit = 1ms}) == "1d");
  CHECK(lifetime_of("2592000000", {.expires_in_unit = 1ms}) == "30d");
  CHECK(lifetime_of("1800003600000", {.expires_in_unit = 1ms}) == "1h");
}

TEST_CASE("`lifetime` counts where the reply settles nothing, and is asked for there") {
  for (const char* json : {"null", "0", "-1", "315360000", "2147483647", "1e300", "true", R"("never")",
                           R"("2027-01-15 17:00:00")", "3600000", "7199876", "599999"}) {
    CHECK_MESSAGE(contains(lifetime_of(json), "`lifetime`"), json);
    CHECK_MESSAGE(lifetime_of(json, {.lifetime = 5min}) == "5m", json);
  }
}

TEST_CASE("`lifetime` shortens a lifetime, and never lengthens one") {
  CHECK(lifetime_of("7200", {.lifetime = 1h}) == "1h");
  CHECK(lifetime_of("600", {.lifetime = 1h}) == "10m");
  CHECK(lifetime_of("1800000", {.lifetime = 1h}) == "30m");
  CHECK(lifetime_of("1799000", {.lifetime = 1h}) == "29m59s");
  CHECK(contains(lifetime_of("0.5", {.lifetime = 1h}), "expires_in_unit"));
  CHECK(lifetime_of("1800000600", {.lifetime = 1h}) == "10m");
  CHECK(contains(lifetime_of("1799999000", {.lifetime = 1h}), "clock"));
}

TEST_CASE("a long lifetime in seconds is not taken for milliseconds") {
  CHECK(lifetime_of("129600") == "1d12h");
  CHECK(lifetime_of("2592000") == "30d");
  CHECK(lifetime_of("5183999") == "59d23h");
  CHECK(lifetime_of("1234567", {.refetch = Refetch::same}) == "14d6h");
  CHECK(lifetime_of("60000", {.lifetime = 5min}) == "1m");
  CHECK(lifetime_of("3600000", {.expires_in_unit = 1s}) == "41d16h");
}

TEST_CASE("a probe that is refused for quota or rate says so, and is never dead") {
  const auto wechat = builtin_provider("wechat");
  const auto verdict_on = [&](long status, const std::string& body) {
    return read_probe({*wechat, "origin", {.token = Secret{"T"}}, {.status = status, .body = body}},
                      wechat->probe.value());
  };
  for (const auto& verdict :
       {verdict_on(200, R"({"errcode":45009})"), verdict_on(200, R"({"errcode":45011})"), verdict_on(429, "")}) {
    CHECK(verdict.quota);
    CHECK(verdict.liveness == Liveness::unknown);
  }
  CHECK_FALSE(verdict_on(200, R"({"errcode":-1})").quota);
}

}  // namespace
}  // namespace wxtoken::issuer
