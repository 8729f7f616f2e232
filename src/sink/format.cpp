#include "sink/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/json.hpp"
#include "base/text.hpp"

namespace wxtoken::sink {
namespace {

using Decoded = std::optional<Secret>;

Decoded secret_in(const Json& json) {
  const auto text = json.string();
  return text ? Decoded{Secret{*text}} : std::nullopt;
}

// A member called `name`, or else the ticket, of a JSON object.
Decoded member_of(std::string_view value, std::string_view name) {
  const Json object = Json::parse(value).value_or(Json{});
  return secret_in(object[object[name].is_null() ? "ticket" : name]);
}

std::string php_string(std::string_view text) { return fmt::format("s:{}:\"{}\";", text.size(), text); }

// The string that PHP's serialize() wrote at the start of `value`.
Decoded leading_php_string(std::string_view value) {
  const auto quote = value.find(":\"");
  if (!value.starts_with("s:") || quote == std::string_view::npos) return std::nullopt;
  const std::int64_t size = parse_integer(value.substr(2, quote - 2)).value_or(0);
  const std::string_view text = value.substr(quote + 2, static_cast<std::size_t>(size));
  return value.starts_with(php_string(text)) ? Decoded{Secret{std::string(text)}} : std::nullopt;
}

// PHP's igbinary extension, which Symfony's cache prefers, starts a value with its version. We only read it: whatever
// reads it also reads serialize().
std::optional<std::string_view> igbinary_body(std::string_view value) {
  using namespace std::string_view_literals;
  const bool is_igbinary = value.starts_with("\0\0\0\1"sv) || value.starts_with("\0\0\0\2"sv);
  return is_igbinary ? std::optional{value.substr(4)} : std::nullopt;
}

// A string is the byte 0x11 and its size in one byte, or 0x12 and its size in two.
Decoded leading_igbinary_string(std::string_view body) {
  const std::size_t start = body.starts_with('\x11') ? 2 : 3;
  if (body.size() < start || (start == 3 && !body.starts_with('\x12'))) return std::nullopt;
  std::size_t size = 0;
  for (const char byte : body.substr(1, start - 1)) size = (size << 8U) | static_cast<unsigned char>(byte);
  return body.size() - start < size ? std::nullopt : Decoded{Secret{std::string(body.substr(start, size))}};
}

Decoded decode_php_string(std::string_view value) {
  const auto body = igbinary_body(value);
  return body ? leading_igbinary_string(*body) : leading_php_string(value);
}

std::string encode_php_array(const Item& item) {
  const std::string_view head =
      item.is_ticket ? R"(a:4:{s:7:"errcode";i:0;s:6:"errmsg";s:2:"ok";s:6:"ticket";)" : R"(a:2:{s:12:"access_token";)";
  return fmt::format(R"({}{}s:10:"expires_in";i:{};}})", head, php_string(item.value.reveal()),
                     whole_seconds(item.lifetime));
}

Decoded decode_php_array(std::string_view value) {
  const bool is_igbinary = igbinary_body(value).value_or("").starts_with('\x14');  // an array of up to 255 members
  if (!is_igbinary && !value.starts_with("a:")) return std::nullopt;
  for (const std::string_view member : {"access_token", "ticket"}) {
    const std::string name =
        is_igbinary ? fmt::format("\x11{}{}", static_cast<char>(member.size()), member) : php_string(member);
    const auto at = value.find(name);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = value.substr(at + name.size());
    return is_igbinary ? leading_igbinary_string(rest) : leading_php_string(rest);
  }
  return std::nullopt;
}

std::string encode_reply(const Item& item) {
  const Json reply = item.is_ticket ? Json::object({{"errcode", 0}, {"errmsg", "ok"}, {"ticket", item.value.reveal()}})
                                    : Json::object({{"access_token", item.value.reveal()}});
  return reply.with({{"expires_in", whole_seconds(item.lifetime)}}).dump();
}

std::string encode_wechat_api(const Item& item) {
  return Json::object({{item.is_ticket ? "ticket" : "accessToken", item.value.reveal()},
                       {"expireTime", item.expires_at.time_since_epoch().count()}})
      .dump();
}

Decoded decode_raw(std::string_view value) {
  const bool structured = value.find_first_of("\"{[") == 0 || leading_php_string(value) || decode_php_array(value);
  return is_visible_ascii(value) && !structured ? Decoded{Secret{std::string(value)}} : std::nullopt;
}

constexpr auto formats = std::to_array<Format>({
    {"raw", [](const Item& item) { return item.value.reveal(); }, decode_raw},
    {"json-string", [](const Item& item) { return Json(item.value.reveal()).dump(); },
     [](std::string_view value) { return secret_in(Json::parse(value).value_or(Json{})); }},
    {"json", encode_reply, [](std::string_view value) { return member_of(value, "access_token"); }},
    {"php-string", [](const Item& item) { return php_string(item.value.reveal()); }, decode_php_string},
    {"php-array", encode_php_array, decode_php_array},
    {"wechat-api", encode_wechat_api, [](std::string_view value) { return member_of(value, "accessToken"); }},
    {"expires-at", [](const Item& item) { return std::to_string(whole_seconds(item.expires_at.time_since_epoch())); },
     [](std::string_view value) {
       return Json::parse(value).value_or(Json{}).number() ? Decoded{Secret{}} : std::nullopt;
     }},
});

}  // namespace

const Format* find_format(std::string_view name) {
  const auto* format = std::ranges::find(formats, name, &Format::name);
  return format == formats.end() ? nullptr : format;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names(formats.size());
  std::ranges::transform(formats, names.begin(), &Format::name);
  return names;
}

}  // namespace wxtoken::sink
