#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wxtoken {

// An immutable JSON value that is cheap to copy. Nothing here throws on bad input, because the JSON library's messages
// quote the text, and the text holds tokens. Asking a value for what it does not have gives null or nothing.
class Json {
 public:
  using Members = std::vector<std::pair<std::string, Json>>;
  static constexpr int max_depth = 64;

  Json() = default;
  // Implicit, so that an object reads like a literal.
  // NOLINTBEGIN(google-explicit-constructor)
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool flag);
  Json(double number);
  Json(std::int64_t number);
  template <std::integral Integer>
  Json(Integer number) : Json(static_cast<std::int64_t>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  static Json object(const Members& members);
  static Json array(const std::vector<Json>& items);
  // Nothing if `text` is not JSON, or nests deeper than `max_depth`.
  static std::optional<Json> parse(std::string_view text);
  // For a server's reply. As `parse`, but a string may also hold control characters, bytes that are not UTF-8, and
  // escapes that are not valid. What cannot be read there becomes U+FFFD.
  static std::optional<Json> parse_leniently(std::string_view text);
  // For a reply that is too long or too deep to keep. `next_piece` gives the text, and then nothing. The result has
  // only the values at `pointers`, with long strings cut and containers empty. As lenient as `parse_leniently`.
  static std::optional<Json> skim(const std::function<std::string()>& next_piece,
                                  const std::vector<std::string>& pointers);
  // Whether `at` understands this RFC 6901 pointer.
  static bool is_pointer(const std::string& pointer);

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] std::optional<std::string> string() const;
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::vector<Json> items() const;
  [[nodiscard]] Members members() const;

  Json operator[](std::string_view name) const;
  [[nodiscard]] Json at(const std::string& pointer) const;

  // This object with `changes` laid over it. A null removes its member.
  [[nodiscard]] Json with(const Members& changes) const;

  // Compact, with members sorted by name. Bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string dump() const;

 private:
  struct Library;

  std::shared_ptr<const void> node_;  // the library's value; its header is too slow to include everywhere
};

}  // namespace wxtoken
