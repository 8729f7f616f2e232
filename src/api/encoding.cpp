#include "api/encoding.hpp"

#include <bit>
#include <cwchar>
#include <locale>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace wxtoken::api {
namespace {

// Between UTF-16 and UTF-8, whatever the locale is.
using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;
const Converter& converter() { return std::use_facet<Converter>(std::locale::classic()); }

// JSON starts with an ASCII character, of whose two bytes one is zero.
std::optional<std::endian> utf16_order(std::string_view start) {
  if (start.size() < 2) return std::nullopt;
  if (start.starts_with("\xff\xfe") || start[1] == '\0') return std::endian::little;
  if (start.starts_with("\xfe\xff") || start[0] == '\0') return std::endian::big;
  return std::nullopt;
}

std::optional<Spool> from_utf16(const Spool& text, std::endian order) {
  const std::size_t high = order == std::endian::big ? 0 : 1;
  Spool result;
  // A piece may end inside a character, and then the next one starts there.
  for (std::size_t offset = 0; offset < text.size();) {
    const std::string bytes = text.read(offset);
    std::u16string units;
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
      const auto byte = [&](std::size_t which) { return static_cast<unsigned char>(bytes[i + which]); };
      units += static_cast<char16_t>((byte(high) * 256) + byte(1 - high));
    }
    std::u8string converted(units.size() * 3, u8'\0');
    std::mbstate_t state{};
    const char16_t* read_to = nullptr;
    char8_t* written_to = nullptr;
    converter().out(state, units.data(), units.data() + units.size(), read_to, converted.data(),
                    converted.data() + converted.size(), written_to);
    if (read_to == units.data()) return std::nullopt;
    result.append(std::string(converted.data(), written_to));
    offset += 2 * static_cast<std::size_t>(read_to - units.data());
  }
  return result;
}

bool is_utf8_text(const Spool& text) {
  for (std::size_t offset = 0; offset < text.size();) {
    const std::string piece = text.read(offset);
    // A piece may end inside a character, which has four bytes at most.
    const std::size_t margin = offset + piece.size() < text.size() ? 3 : 0;
    std::string_view rest = piece;
    while (rest.size() > margin) {
      if (take_character(rest).code.value_or(0) == 0) return false;
    }
    offset += piece.size() - rest.size();
  }
  return true;
}

}  // namespace

std::optional<Spool> as_utf8(Spool text) {
  const auto order = utf16_order(text.read(0, 2));
  std::optional<Spool> result = order ? from_utf16(text, *order) : std::move(text);
  if (!result || !is_utf8_text(*result)) return std::nullopt;
  const std::string start = result->read(0, 3);
  result->remove_prefix(start.size() - without_bom(start).size());
  return result;
}

}  // namespace wxtoken::api
