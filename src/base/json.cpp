#include "base/json.hpp"

#include <fmt/core.h>

#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace wxtoken {
namespace {

using Node = nlohmann::json;

// Copying and printing a value recurse. The parser's own hook for watching the depth takes quadratic time.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && depth <= Json::max_depth; ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++i;
    if (!in_string && (c == '[' || c == '{')) ++depth;
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return depth > Json::max_depth;
}

// Whether `text` starts with a \uXXXX escape in this range.
bool starts_with_code_unit(std::string_view text, unsigned first, unsigned last) {
  if (text.size() < 6 || !text.starts_with("\\u")) return false;
  unsigned unit = 0;
  return std::from_chars(&text[2], text.data() + 6, unit, 16).ptr == text.data() + 6 && unit >= first && unit <= last;
}

// The length of the escape that `text` starts with, or 0 if JSON has no such escape.
std::size_t escape_size(std::string_view text) {
  if (starts_with_code_unit(text, 0xd800, 0xdbff))
    return starts_with_code_unit(text.substr(6), 0xdc00, 0xdfff) ? 12 : 0;
  if (starts_with_code_unit(text, 0, 0xffff)) return starts_with_code_unit(text, 0xdc00, 0xdfff) ? 0 : 6;
  return text.size() > 1 && contains("\"\\/bfnrt", text.substr(1, 1)) ? 2 : 0;
}

enum class Encoding { utf8, double_byte };

// `text` with its strings made valid. The JSON library has no option for that.
std::string with_valid_strings(std::string_view text, Encoding encoding) {
  std::string result;
  bool in_string = false;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    std::string_view rest = text;
    std::size_t size = 1;
    bool valid = true;
    if (byte == '"') {
      in_string = !in_string;
    } else if (byte == '\\') {
      valid = escape_size(text) > 0;
      size = valid ? escape_size(text) : 1;
    } else if (byte >= 0x80 && encoding == Encoding::double_byte) {
      valid = false;
      size = text.size() > 1 && text[1] != '"' ? 2 : 1;
    } else if (byte >= 0x80) {
      const Character character = take_character(rest);
      valid = character.code.has_value();
      size = character.bytes.size();
    }
    if (in_string && byte < ' ') {
      result += fmt::format("\\u{:04x}", byte);
    } else {
      result += valid ? text.substr(0, size) : "\uFFFD";
    }
    text.remove_prefix(size);
  }
  return result;
}

}  // namespace

struct Json::Library {
  static const Node& node(const Json& json) {
    static const Node null;
    return json.node_ ? *static_cast<const Node*>(json.node_.get()) : null;
  }

  static Json own(Node value) {
    Json json;
    json.node_ = std::make_shared<const Node>(std::move(value));
    return json;
  }

  // A part of `whole`, which it keeps alive.
  static Json part(const Json& whole, const Node& value) {
    Json json;
    json.node_ = std::shared_ptr<const void>(whole.node_, &value);
    return json;
  }

  template <class Value>
  static std::optional<Value> get(const Json& json, bool (Node::*has_type)() const noexcept) {
    if (!(node(json).*has_type)()) return std::nullopt;
    return node(json).get<Value>();
  }
};

Json::Json(std::string_view text) : Json(Library::own(text)) {}
Json::Json(bool flag) : Json(Library::own(flag)) {}
Json::Json(double number) : Json(Library::own(number)) {}
Json::Json(std::int64_t number) : Json(Library::own(number)) {}

Json Json::object(const Members& members) {
  Node node = Node::object();
  for (const auto& [name, value] : members) node[name] = Library::node(value);
  return Library::own(std::move(node));
}

Json Json::array(const std::vector<Json>& items) {
  Node node = Node::array();
  for (const Json& item : items) node.push_back(Library::node(item));
  return Library::own(std::move(node));
}

std::optional<Json> Json::parse(std::string_view text) {
  if (nests_too_deeply(text)) return std::nullopt;
  Node node = Node::parse(text, nullptr, /*allow_exceptions=*/false);
  if (node.is_discarded()) return std::nullopt;
  return Library::own(std::move(node));
}

std::optional<Json> Json::parse_leniently(std::string_view text) {
  if (auto json = parse(text)) return json;
  text = without_bom(text);
  if (auto json = parse(with_valid_strings(text, Encoding::utf8))) return json;
  // In GBK and Big5, the second byte of a character can be that of a backslash.
  return parse(with_valid_strings(text, Encoding::double_byte));
}

bool Json::is_pointer(const std::string& pointer) {
  try {
    return !Node::json_pointer(pointer).empty();
  } catch (const Node::exception&) {
    return false;
  }
}

bool Json::is_null() const { return Library::node(*this).is_null(); }
bool Json::is_object() const { return Library::node(*this).is_object(); }
bool Json::is_array() const { return Library::node(*this).is_array(); }
std::optional<std::string> Json::string() const { return Library::get<std::string>(*this, &Node::is_string); }
std::optional<double> Json::number() const { return Library::get<double>(*this, &Node::is_number); }
std::optional<bool> Json::boolean() const { return Library::get<bool>(*this, &Node::is_boolean); }

std::optional<std::int64_t> Json::integer() const {
  constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
  if (Library::get<std::uint64_t>(*this, &Node::is_number_unsigned) > largest) return std::nullopt;
  return Library::get<std::int64_t>(*this, &Node::is_number_integer);
}

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  if (!is_array()) return result;
  for (const Node& item : Library::node(*this)) result.push_back(Library::part(*this, item));
  return result;
}

Json::Members Json::members() const {
  Members result;
  if (!is_object()) return result;
  for (const auto& item : Library::node(*this).items()) {
    result.emplace_back(item.key(), Library::part(*this, item.value()));
  }
  return result;
}

Json Json::operator[](std::string_view name) const {
  const Node& node = Library::node(*this);
  const auto member = node.find(name);
  return member == node.end() ? Json{} : Library::part(*this, *member);
}

Json Json::at(const std::string& pointer) const {
  try {
    const Node& node = Library::node(*this);
    const Node::json_pointer path(pointer);
    return !path.empty() && node.contains(path) ? Library::part(*this, node.at(path)) : Json{};
  } catch (const Node::exception&) {
    return {};
  }
}

Json Json::with(const Members& changes) const {
  Node node = is_object() ? Library::node(*this) : Node::object();
  for (const auto& [name, value] : changes) {
    if (value.is_null()) {
      node.erase(name);
    } else {
      node[name] = Library::node(value);
    }
  }
  return Library::own(std::move(node));
}

std::string Json::dump() const { return Library::node(*this).dump(-1, ' ', false, Node::error_handler_t::replace); }

}  // namespace wxtoken
