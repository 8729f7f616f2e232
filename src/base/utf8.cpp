#include "base/utf8.hpp"

#include <utf8proc.h>

#include <algorithm>

namespace wxtoken {

Character take_character(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto size = ::utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  const Character character = size > 0 ? Character{code, text.substr(0, static_cast<std::size_t>(size))}
                                       : Character{std::nullopt, text.substr(0, 1)};
  text.remove_prefix(character.bytes.size());
  return character;
}

Character take_last_character(std::string_view& text) {
  constexpr std::size_t longest = 4;
  std::string_view rest = text.substr(text.size() - std::min(text.size(), longest));
  Character last;
  while (!rest.empty()) last = take_character(rest);
  text.remove_suffix(last.bytes.size());
  return last;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto code = static_cast<utf8proc_int32_t>(take_character(text).code.value_or(U'?'));
    width += static_cast<std::size_t>(::utf8proc_charwidth(code));
  }
  return width;
}

}  // namespace wxtoken
