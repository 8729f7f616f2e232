#include <doctest/doctest.h>

#include <random>

#include "base/json.hpp"

namespace wxtoken {
namespace {

std::optional<Json> skim(std::string_view text, std::size_t piece_size, const std::vector<std::string>& pointers) {
  const auto next_piece = [&] {
    const std::string_view piece = text.substr(0, piece_size);
    text.remove_prefix(piece.size());
    return std::string(piece);
  };
  return Json::skim(next_piece, pointers);
}

TEST_CASE("skimming a damaged reply in pieces finds what parsing it whole finds") {
  const std::string reply = R"({"a":[{"code":1},{"code":"x\"\\\u4e2d"}],"a/b":{"c":-2.5},"code":40003,"z":[[],{}]})";
  const std::vector<std::string> pointers{"/code", "/a/1/code", "/a~1b/c"};
  constexpr std::string_view damage = "\"\\{}[],:0u \x14";
  std::mt19937 random(7);
  int understood = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = reply;
    text[random() % text.size()] = damage[random() % damage.size()];
    CAPTURE(text);

    const auto whole = Json::parse_leniently(text);
    const auto skimmed = skim(text, 1 + (random() % 9), pointers);

    REQUIRE(whole.has_value() == skimmed.has_value());
    understood += whole ? 1 : 0;
    for (const std::string& pointer : pointers) {
      REQUIRE(whole.value_or(Json{}).at(pointer).dump() == skimmed.value_or(Json{}).at(pointer).dump());
    }
  }
  CHECK(understood > 500);
}

TEST_CASE("any bytes in a string leave the members round it readable") {
  std::mt19937 random(7);
  for (int round = 0; round < 5000; ++round) {
    std::string message(random() % 12, '\0');
    for (char& c : message) c = static_cast<char>(random());
    std::erase(message, '"');
    const std::string text = R"({"errmsg":")" + message + R"( ","errcode":7})";
    CAPTURE(text);

    REQUIRE(Json::parse_leniently(text).value_or(Json{})["errcode"].integer() == 7);
  }
}

}  // namespace
}  // namespace wxtoken
