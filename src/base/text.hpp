#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wxtoken {

bool contains(std::string_view text, std::string_view part);
std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
// Changes only ASCII letters.
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// The non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// The whole of `text` as a decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);

bool is_utf8(std::string_view text);
bool is_visible_ascii(std::string_view text);

// Outside text made safe for one line of a terminal: control characters and bytes that are not UTF-8 become `\xNN`.
std::string printable(std::string_view text);

// At most `limit` bytes and an ellipsis, cut between characters.
std::string abbreviate(std::string_view text, std::size_t limit);

// A word from the command line, quoted for an error message. One that is long enough to be a misplaced secret is
// hidden.
std::string quote_argument(std::string_view word);

// Replaces each `{name}` for which `lookup` has a value. Values are not scanned again.
using Lookup = std::function<std::optional<std::string>(std::string_view name)>;
std::string expand(std::string_view pattern, const Lookup& lookup);

// "; did you mean `x`?" if one of `known` is a typo away from `word`, else nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace wxtoken
