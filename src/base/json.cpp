#include "base/json.hpp"

#include <limits>
#include <nlohmann/json.hpp>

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
