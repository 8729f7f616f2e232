#include "base/pasted.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace wxtoken {
namespace {

struct Characters {
  char32_t first;
  char32_t last;
  std::string_view name;
};

constexpr auto invisibles = std::to_array<Characters>({
    {0x0085, 0x0085, "a line break"},
    {0x00a0, 0x00a0, "a no-break space"},
    {0x00ad, 0x00ad, "a soft hyphen"},
    {0x180e, 0x180e, "a zero-width space"},
    {0x2000, 0x200a, "a typographic space"},
    {0x200b, 0x200b, "a zero-width space"},
    {0x200c, 0x200d, "a zero-width joiner"},
    {0x200e, 0x200f, "a mark of text direction"},
    {0x2028, 0x2029, "a line break"},
    {0x202a, 0x202e, "a mark of text direction"},
    {0x202f, 0x202f, "a no-break space"},
    {0x205f, 0x205f, "a typographic space"},
    {0x2060, 0x2064, "a zero-width joiner"},
    {0x2066, 0x2069, "a mark of text direction"},
    {0x3000, 0x3000, "a full-width space"},
    {0x3164, 0x3164, "an invisible filler"},
    {0xfe0e, 0xfe0f, "a mark of emoji style"},
    {0xfeff, 0xfeff, "a byte order mark"},
});

constexpr auto lookalikes = std::to_array<Characters>({
    {0x2010, 0x2015, "a typographic dash"},
    {0x2018, 0x201f, "a full-width or curly quote"},
    {0x3001, 0x3001, "a Chinese comma"},
    {0x3002, 0x3002, "a Chinese full stop"},
    {0x300c, 0x300f, "a full-width quote"},
    {0x3010, 0x3011, "a full-width bracket"},
    {0xff02, 0xff02, "a full-width quote"},
    {0xff07, 0xff07, "a full-width quote"},
});

// An input method may put a closing quote at both ends, so any two of these are a pair.
constexpr std::u32string_view wide_quotes = U"\u2018\u2019\u201c\u201d\u300c\u300d\uff02\uff07";

std::optional<std::string_view> name_in(const auto& table, char32_t code) {
  for (const Characters& characters : table) {
    if (code >= characters.first && code <= characters.last) return characters.name;
  }
  return std::nullopt;
}

bool is_invisible(char32_t code) { return code >= invisibles.front().first && name_in(invisibles, code); }

// Without the invisible characters, and those of `ascii`, at both ends.
std::string_view without_ends(std::string_view text, std::u32string_view ascii) {
  const auto is_padding = [&](const Character& character) {
    const char32_t code = character.code.value_or(U'?');
    return is_invisible(code) || ascii.find(code) != std::u32string_view::npos;
  };
  for (std::string_view rest = text; !rest.empty() && is_padding(take_character(rest));) text = rest;
  for (std::string_view rest = text; !rest.empty() && is_padding(take_last_character(rest));) text = rest;
  return text;
}

std::string_view trimmed(std::string_view text) { return without_ends(text, U" \t\r\n\v\f"); }

std::optional<std::string_view> inside_quotes(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const char32_t first = take_character(text).code.value_or(U'?');
  if (text.empty()) return std::nullopt;
  const char32_t last = take_last_character(text).code.value_or(U'?');
  const auto is_wide = [](char32_t code) { return wide_quotes.find(code) != std::u32string_view::npos; };
  const bool plain_pair = (first == '"' || first == '\'') && last == first;
  if (!plain_pair && !(is_wide(first) && is_wide(last))) return std::nullopt;
  return text;
}

bool is_control(unsigned char c) { return std::iscntrl(c) != 0 && c != '\t' && c != '\r' && c != '\n'; }

bool is_identifier(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

// The name of a variable that holds such values, such as APP_SECRET, or a console's label, such as AppSecret.
bool is_setting_name(std::string_view text) {
  constexpr std::array endings{"SECRET", "PASSWORD", "APPID", "_URL", "_KEY", "_TOKEN", "_PASS", "_PWD", "_AUTH"};
  constexpr std::array labels{"appsecret", "corpsecret", "clientsecret", "appid", "corpid", "clientid"};
  const std::string plain = replace_all(lower_case(text), "_", "");
  return is_identifier(text) && (std::ranges::any_of(endings, [&](const char* end) { return text.ends_with(end); }) ||
                                 std::ranges::find(labels, plain) != labels.end());
}

// A whole line of an env file or of a console, such as APP_SECRET=x or AppSecret: x. The padding of base64 is none.
bool starts_with_name(std::string_view text) {
  const auto equals = text.find('=');
  const bool assigns = text.find_first_not_of('=', equals) != std::string_view::npos;
  if (assigns && (text.starts_with("export ") || is_setting_name(trim(text.substr(0, equals))))) return true;
  const auto colon = std::min(text.find(": "), text.find("\uff1a"));
  return colon != std::string_view::npos && is_setting_name(text.substr(0, colon));
}

// ${NAME}, ${NAME:-default} or $APP_SECRET. A generated password may start with $ or ${ too, but not with a name.
bool is_placeholder(std::string_view text) {
  if (!text.starts_with("${") || !text.ends_with('}')) return text.starts_with('$') && is_setting_name(text.substr(1));
  const std::string_view inside = trim(text.substr(2, text.size() - 3));
  const bool is_github_expression = inside.starts_with('{') && inside.ends_with('}');
  return is_github_expression || is_identifier(inside.substr(0, inside.find_first_of(":.-")));
}

// What follows the closing quote, if the text starts with a value in plain quotes.
std::string_view after_quotes(std::string_view text) {
  const auto close =
      text.starts_with('"') || text.starts_with('\'') ? text.find(text.front(), 1) : std::string_view::npos;
  return close == std::string_view::npos ? "" : text.substr(close + 1);
}

bool ends_in_comment(std::string_view text) {
  if (after_quotes(text).starts_with(" #")) return true;
  return !inside_quotes(text) && (contains(text, " # ") || contains(text, "  #") || contains(text, "\t#"));
}

}  // namespace

std::string_view unwrapped(std::string_view pasted) {
  const std::string_view text = trimmed(pasted);
  const auto inside = inside_quotes(text);
  return inside ? without_ends(*inside, U"\r\n") : text;
}

std::optional<std::string> pasted_flaw(std::string_view pasted) {
  if (!is_utf8(pasted) || pasted.find('\0') != std::string_view::npos) {
    return "is not UTF-8 text, but perhaps UTF-16 or GBK: save it as UTF-8";
  }
  for (std::string_view rest = unwrapped(pasted); !rest.empty();) {
    const char32_t code = take_character(rest).code.value_or(U'?');
    if (is_invisible(code)) return fmt::format("has {} inside: remove it", describe_lookalike(code).value_or(""));
  }
  const std::string_view text = trimmed(pasted);
  const auto unless_meant = [](std::string_view flaw) {
    return fmt::format("{}; if it is really meant so, put one more pair of quotes around it", flaw);
  };
  if (const auto* control = std::ranges::find_if(text, is_control); control != text.end() && !inside_quotes(text)) {
    return unless_meant(fmt::format("has U+{:04X} (a control character): remove it", int{*control}));
  }
  if (starts_with_name(text)) return unless_meant("starts with a variable's name or a label: keep only the value");
  if (is_placeholder(text)) return unless_meant("holds a ${...} that nothing filled in: give the value");
  if (ends_in_comment(text)) return unless_meant("ends in a # comment: keep only the value");
  if (const std::string_view rest = after_quotes(text); rest == "," || rest == ";") {
    return unless_meant(fmt::format("has a `{}` after its closing quote: keep only the value", rest));
  }
  return std::nullopt;
}

std::optional<std::string> describe_lookalike(char32_t code) {
  const auto described = [&](std::string_view name) { return fmt::format("U+{:04X} ({})", std::uint32_t{code}, name); };
  if (const auto name = name_in(invisibles, code)) return described(*name);
  if (const auto name = name_in(lookalikes, code)) return described(*name);
  // U+FF01 to U+FF5E repeat ASCII.
  if (code < 0xff01 || code > 0xff5e) return std::nullopt;
  const auto ascii = static_cast<char>(code - 0xff01 + '!');
  return described(std::ispunct(ascii) != 0 ? fmt::format("a full-width `{}`", ascii) : "a full-width letter or digit");
}

}  // namespace wxtoken
