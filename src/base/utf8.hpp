#pragma once

#include <optional>
#include <string_view>

namespace wxtoken {

struct Character {
  std::optional<char32_t> code;  // nothing for a byte that is not UTF-8
  std::string_view bytes;
};

// Removes the first character from `text`, which must not be empty.
Character take_character(std::string_view& text);

// The same with the last character.
Character take_last_character(std::string_view& text);

// How many terminal columns printable text takes: two for a Chinese character.
std::size_t display_width(std::string_view text);

}  // namespace wxtoken
