#include "api/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "api/encoding.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace wxtoken::api {
namespace {

// RFC 9110's word for what a method or a header's name is made of.
bool is_token(std::string_view text) {
  const auto allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("!#$%&'*+-.^_`|~", {&c, 1});
  };
  return !text.empty() && std::ranges::all_of(text, allowed);
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\t'; });
}

bool starts_like_json(const Spool& data) {
  const std::string start = data.read(0, 64);
  constexpr std::string_view marks_and_spaces{"\xef\xbb\xbf\xff\xfe \t\r\n\0", 10};
  const auto first = start.find_first_not_of(marks_and_spaces);
  const auto second = start.find_first_not_of(marks_and_spaces, first + 1);
  return second != std::string::npos && contains("{[", start.substr(first, 1)) &&
         contains("\"{", start.substr(second, 1));
}

// The types that curl knows by a file's name.
std::optional<std::string> type_by_name(std::string_view file_name) {
  constexpr auto types = std::to_array<std::pair<std::string_view, std::string_view>>({
      {".gif", "image/gif"},
      {".jpg", "image/jpeg"},
      {".jpeg", "image/jpeg"},
      {".png", "image/png"},
      {".svg", "image/svg+xml"},
      {".txt", "text/plain"},
      {".htm", "text/html"},
      {".html", "text/html"},
      {".pdf", "application/pdf"},
      {".xml", "application/xml"},
  });
  for (const auto& [ending, type] : types) {
    if (lower_case(file_name).ends_with(ending)) return std::string(type);
  }
  return std::nullopt;
}

// The name of the attribute that `text` starts with, as in "; type=", or "".
std::string attribute_at(std::string_view text) {
  if (!text.starts_with(';') || !contains(text, "=")) return "";
  std::string name = lower_case(trim(text.substr(1, text.find('=') - 1)));
  return name == "type" || name == "filename" || name == "headers" || name == "encoder" ? name : "";
}

// Removes a value in double quotes, if it reaches to the end or to the next attribute.
std::optional<std::string> take_quoted(std::string_view& text) {
  if (!text.starts_with('"')) return std::nullopt;
  std::string value;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text.substr(at, 2) == "\\\"" || text.substr(at, 2) == "\\\\") ++at;
    value += text[at];
  }
  if (at == text.size()) return std::nullopt;
  const std::string_view rest = trim(text.substr(at + 1));
  if (!rest.empty() && attribute_at(rest).empty()) return std::nullopt;
  text = rest;
  return value;
}

// Removes all that comes before the next attribute.
std::string take_value(std::string_view& text) {
  if (auto quoted = take_quoted(text)) return std::move(*quoted);
  auto end = text.find(';');
  while (end != std::string_view::npos && attribute_at(text.substr(end)).empty()) end = text.find(';', end + 1);
  const std::string_view value = text.substr(0, end);
  text.remove_prefix(value.size());
  return std::string(value);
}

void take_attribute(std::string_view& text, net::FormPart& part) {
  const std::string name = attribute_at(text);
  text = trim(text.substr(text.find('=') + 1));
  const std::string value{trim(take_value(text))};
  if (has_control_character(value)) throw Error(Exit::usage, fmt::format("-F has a control character in ;{}=", name));
  if (name == "encoder") throw Error(Exit::usage, "-F does not support ;encoder=: encode the file beforehand");
  if (name == "type") part.type = value;
  if (name == "filename") part.file_name = value;
  if (name == "headers") part.headers.push_back(parse_header(value));
}

std::string take_field_name(std::string_view& argument) {
  const auto equals = argument.find('=');
  if (equals == 0 || equals == std::string::npos) throw Error(Exit::usage, "-F needs NAME=@FILE or NAME=VALUE");
  std::string name{argument.substr(0, equals)};
  argument.remove_prefix(equals + 1);
  return name;
}

}  // namespace

std::string parse_method(std::string_view argument) {
  std::string method{argument};
  for (char& c : method) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  // TRACE would print the token.
  if (!is_token(method) || method == "TRACE" || method == "CONNECT") {
    throw Error(Exit::usage, "-X needs a method such as GET, POST, PUT, PATCH or DELETE");
  }
  return method;
}

std::pair<std::string, std::string> parse_header(std::string_view argument) {
  const auto colon = argument.find(':');
  const std::string name{trim(argument.substr(0, colon))};
  const std::string value{trim(argument.substr(colon + 1))};
  if (colon == std::string_view::npos || !is_token(name) || has_control_character(value)) {
    throw Error(Exit::usage, "-H needs one header on one line, such as -H 'Accept-Language: zh-CN'");
  }
  // Another Host could take the token to another site on the same server.
  const std::string lower = lower_case(name);
  if (lower == "host" || lower == "content-length" || lower == "transfer-encoding") {
    throw Error(Exit::usage, fmt::format("wxtoken sets the header {} itself: leave out this -H", name));
  }
  return {name, value};
}

Spool read_data(const std::string& argument) {
  return argument.starts_with('@') ? Spool::of_input(argument.substr(1), max_body_bytes) : Spool(argument);
}

Spool prepare_data(Spool data, const net::Pairs& headers, bool binary) {
  const std::string type = lower_case(net::header_in(headers, "Content-Type").value_or("json"));
  const bool is_other_type = !contains(type, "json") || (contains(type, "charset") && !contains(type, "utf"));
  const bool is_compressed = net::header_in(headers, "Content-Encoding").has_value();
  if (is_other_type || is_compressed || (binary && !starts_like_json(data))) return data;

  std::optional<Spool> text = as_utf8(std::move(data));
  if (text) return std::move(*text);
  throw Error(Exit::usage,
              "the data is not UTF-8 text: save it as UTF-8 (for GBK: iconv -f GBK -t UTF-8), "
              "or name its type with -H 'Content-Type: ...'");
}

net::FormPart read_form_part(std::string_view argument) {
  net::FormPart part{.name = take_field_name(argument)};
  const bool is_upload = argument.starts_with('@');
  const bool names_file = is_upload || argument.starts_with('<');
  if (names_file) argument.remove_prefix(1);
  const std::string value = take_value(argument);
  while (!argument.empty()) take_attribute(argument, part);

  try {
    part.content = names_file ? Spool::of_input(std::string(trim(value)), max_body_bytes) : Spool(value);
  } catch (const Error& error) {
    if (is_upload || error.code() != Exit::usage) throw;
    throw Error(Exit::usage, fmt::format("{}; for a value that starts with <, use --form-string", error.what()));
  }
  if (is_upload && !part.file_name) part.file_name = trim(std::string_view(value).substr(value.rfind('/') + 1));
  if (part.file_name && part.type.empty()) {
    const std::string by_path = type_by_name(is_upload ? value : "").value_or("application/octet-stream");
    part.type = type_by_name(*part.file_name).value_or(by_path);
  }
  return part;
}

net::FormPart literal_form_part(std::string_view argument) {
  std::string name = take_field_name(argument);
  return {std::move(name), Spool(std::string(argument))};
}

}  // namespace wxtoken::api
