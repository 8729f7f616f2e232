#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "base/utf8.hpp"

namespace wxtoken {
namespace {

bool is_control(char32_t code) {
  const bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row.at(0)++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t substitute = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({substitute, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(bom) ? bom.size() : 0);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); !from.empty() && at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(separator));
    if (!piece.empty()) pieces.push_back(piece);
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return pieces;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) result.append(&part == parts.data() ? "" : separator).append(part);
  return result;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || rest != text.end()) return std::nullopt;
  return number;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text).code) return false;
  }
  return true;
}

bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (code && !is_control(*code)) {
      result += bytes;
    } else {
      for (const char byte : bytes) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return result;
}

std::string abbreviate(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  std::string result;
  for (auto next = take_character(text); result.size() + next.bytes.size() <= limit; next = take_character(text)) {
    result += next.bytes;
  }
  return result + "...";
}

std::string quote_argument(std::string_view word) {
  constexpr std::size_t shortest_secret = 32;
  return word.size() < shortest_secret ? fmt::format("`{}`", word) : "(not shown: it may be a secret)";
}

std::string expand(std::string_view pattern, const Lookup& lookup) {
  std::string result;
  for (auto close = pattern.find('}'); close != std::string_view::npos; close = pattern.find('}')) {
    const auto open = pattern.rfind('{', close);
    const auto value = open < close ? lookup(pattern.substr(open + 1, close - open - 1)) : std::nullopt;
    result.append(pattern.substr(0, value ? open : close + 1)).append(value.value_or(""));
    pattern.remove_prefix(close + 1);
  }
  return result.append(pattern);
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  constexpr std::size_t longest_word = 64;
  const auto distance = [&](const std::string& other) { return edit_distance(word.substr(0, longest_word), other); };
  const auto best = std::ranges::min_element(known, {}, distance);
  if (best == known.end() || distance(*best) > std::max<std::size_t>(2, best->size() / 3)) return "";
  return fmt::format("; did you mean `{}`?", *best);
}

}  // namespace wxtoken
