#include "config/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/pasted.hpp"
#include "base/text.hpp"

namespace wxtoken::config {
namespace {

constexpr std::size_t max_text_bytes = 4096;

template <class Type>
bool is(const Node& node) {
  return std::holds_alternative<Type>(node.value);
}

bool lists(const Keys& keys, std::string_view key) { return std::ranges::find(keys, key) != keys.end(); }

}  // namespace

const Node* Table::find(std::string_view key) const {
  const auto child = std::ranges::find(node_->children, key, &Node::key);
  return child == node_->children.end() ? nullptr : &*child;
}

template <class Type>
const Node* Table::find_as(std::string_view key, std::string_view expected) const {
  const Node* node = find(key);
  if (node != nullptr && !is<Type>(*node)) fail(key, fmt::format("must be {}", expected));
  return node;
}

void Table::fail(std::string_view key, std::string_view problem) const {
  const Node* node = find(key);
  throw Error(Exit::config, fmt::format("{}:{}: {} {}", *file_, (node != nullptr ? node : node_)->line,
                                        quote_argument(key), problem));
}

void Table::allow(const Keys& keys, const Keys& secrets) const {
  for (const Node& child : node_->children) {
    std::string_view stem = child.key;
    if (stem.ends_with("_file") || stem.ends_with("_env")) stem = stem.substr(0, stem.rfind('_'));
    if (lists(keys, child.key) || lists(secrets, stem)) continue;

    std::vector<std::string> known(keys.begin(), keys.end());
    for (const std::string_view secret : secrets) {
      for (const char* suffix : {"", "_file", "_env"}) known.push_back(std::string(secret) + suffix);
    }
    const std::string hint = suggestion(child.key, known);
    fail(child.key, "is an unknown key here" + (hint.empty() ? "; the keys are: " + join(known, ", ") : hint));
  }
}

void Table::at_most_one_of(const Keys& keys) const {
  std::string_view first;
  for (const std::string_view key : keys) {
    if (!has(key)) continue;
    if (!first.empty()) fail(key, fmt::format("cannot be used with `{}`: keep one", first));
    first = key;
  }
}

std::string Table::checked(std::string_view text, std::string_view key) const {
  if (text.empty()) fail(key, "is empty: give it a value, or leave it out");
  if (text.size() > max_text_bytes) fail(key, fmt::format("is longer than {} bytes", max_text_bytes));
  if (printable(text) != text) fail(key, "holds a control character");
  return std::string(text);
}

std::string Table::label_of(const Node& node, std::string_view key) const {
  if (is<std::int64_t>(node) || is<bool>(node)) return json_of(node, key).dump();
  if (!is<std::string>(node)) fail(key, "must be text in quotes");
  const auto& text = std::get<std::string>(node.value);
  if (const auto flaw = pasted_flaw(text)) fail(key, *flaw);
  return checked(unwrapped(text), key);
}

std::optional<std::string> Table::text(std::string_view key) const {
  const Node* node = find_as<std::string>(key, "text in quotes");
  if (node == nullptr) return std::nullopt;
  return checked(std::get<std::string>(node->value), key);
}

std::optional<std::string> Table::pasted(std::string_view key) const {
  return find_as<std::string>(key, "text in quotes") != nullptr ? label(key) : std::nullopt;
}

std::string Table::required_pasted(std::string_view key) const {
  auto value = pasted(key);
  if (!value) fail(key, "is missing");
  return std::move(*value);
}

std::optional<std::string> Table::label(std::string_view key) const {
  const Node* node = find(key);
  if (node == nullptr) return std::nullopt;
  return label_of(*node, key);
}

std::optional<std::string> Table::choice(std::string_view key, const std::vector<std::string>& choices) const {
  auto value = pasted(key);
  if (value && std::ranges::find(choices, *value) == choices.end()) {
    fail(key, fmt::format("must be one of {}{}", join(choices, ", "), suggestion(*value, choices)));
  }
  return value;
}

std::optional<std::string> Table::path(std::string_view key) const {
  auto value = text(key);
  if (value && !value->starts_with('/')) value->insert(0, file_->substr(0, file_->rfind('/') + 1));
  return value;
}

std::optional<bool> Table::flag(std::string_view key) const {
  const Node* node = find_as<bool>(key, "true or false");
  if (node == nullptr) return std::nullopt;
  return std::get<bool>(node->value);
}

std::optional<std::int64_t> Table::integer(std::string_view key, std::int64_t least, std::int64_t most) const {
  const Node* node = find_as<std::int64_t>(key, "a whole number, without quotes");
  if (node == nullptr) return std::nullopt;
  const auto number = std::get<std::int64_t>(node->value);
  if (number < least || number > most) fail(key, fmt::format("must be from {} to {}", least, most));
  return number;
}

std::optional<Millis> Table::duration(std::string_view key, Millis least) const {
  const Node* node = find(key);
  if (node == nullptr) return std::nullopt;
  const auto value =
      is<std::string>(*node) || is<std::int64_t>(*node) ? parse_duration(label_of(*node, key)) : std::nullopt;
  if (!value) fail(key, fmt::format("must be {}", duration_syntax));
  if (value < least) fail(key, "must be more than zero");
  return value;
}

SecretSource Table::secret(std::string_view key) const {
  const std::string file_key = fmt::format("{}_file", key);
  const std::string variable_key = fmt::format("{}_env", key);
  at_most_one_of({key, file_key, variable_key});
  if (const Node* node = find_as<std::string>(key, "text in quotes")) {
    return {SecretSource::Kind::literal, Secret{std::get<std::string>(node->value)}};
  }
  if (auto file = path(file_key)) return {SecretSource::Kind::file, Secret{std::move(*file)}};
  if (auto variable = pasted(variable_key)) return {SecretSource::Kind::variable, Secret{std::move(*variable)}};
  return {};
}

std::vector<std::string> Table::labels(std::string_view key) const {
  std::vector<std::string> values;
  if (const Node* array = find_as<Node::Array>(key, "a list in brackets")) {
    for (const Node& item : array->children) values.push_back(label_of(item, key));
  }
  return values;
}

std::vector<std::string> Table::arguments(std::string_view key) const {
  constexpr std::string_view expected = R"(a list of texts in quotes, such as ["program", "argument"])";
  std::vector<std::string> words;
  if (const Node* array = find_as<Node::Array>(key, expected)) {
    for (const Node& item : array->children) {
      if (!is<std::string>(item)) fail(key, fmt::format("must be {}", expected));
      const std::string& word = words.emplace_back(std::get<std::string>(item.value));
      if (word.size() > max_text_bytes) fail(key, fmt::format("has a text of more than {} bytes", max_text_bytes));
      if (word.find('\0') != std::string::npos) fail(key, "holds a NUL character, which no program can be given");
    }
  }
  return words;
}

std::optional<Table> Table::table(std::string_view key) const {
  const Node* node = find_as<Node::Table>(key, "a table");
  if (node == nullptr) return std::nullopt;
  return Table(*node, *file_);
}

std::vector<Table> Table::tables(std::string_view key) const {
  constexpr std::string_view expected = "a list of tables, such as [{ ... }]";
  std::vector<Table> items;
  if (const Node* array = find_as<Node::Array>(key, expected)) {
    if (!std::ranges::all_of(array->children, is<Node::Table>)) fail(key, fmt::format("must be {}", expected));
    for (const Node& item : array->children) items.emplace_back(item, *file_);
  }
  return items;
}

std::vector<Table> Table::members() const {
  std::vector<Table> members;
  members.reserve(node_->children.size());
  for (const Node& child : node_->children) members.emplace_back(child, *file_);
  return members;
}

std::optional<net::Pairs> Table::pairs(std::string_view key) const {
  const auto source = table(key);
  if (!source) return std::nullopt;
  net::Pairs result;
  for (const Node& child : source->node_->children) {
    const Json value = json_of(child, key);
    if (value.is_object() || value.is_array()) source->fail(child.key, "must be text, a number, true or false");
    result.emplace_back(child.key, value.string().value_or(value.dump()));
  }
  return result;
}

Json Table::json(std::string_view key) const {
  const Node* node = find_as<Node::Table>(key, "a table");
  return node == nullptr ? Json{} : json_of(*node, key);
}

Json Table::json_of(const Node& node, std::string_view key) const {
  if (const auto* text = std::get_if<std::string>(&node.value)) return *text;
  if (const auto* integer = std::get_if<std::int64_t>(&node.value)) return *integer;
  if (const auto* number = std::get_if<double>(&node.value)) return *number;
  if (const auto* flag = std::get_if<bool>(&node.value)) return *flag;
  if (is<Node::Date>(node)) fail(key, "holds a date, which JSON lacks: put it in quotes");

  Json::Members members;
  std::vector<Json> items;
  for (const Node& child : node.children) {
    items.push_back(json_of(child, key));
    members.emplace_back(child.key, items.back());
  }
  return is<Node::Array>(node) ? Json::array(items) : Json::object(members);
}

}  // namespace wxtoken::config
