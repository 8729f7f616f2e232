#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/secret.hpp"
#include "base/time.hpp"
#include "config/document.hpp"
#include "net/http.hpp"

namespace wxtoken::config {

using Keys = std::vector<std::string_view>;

// Typed reads from one TOML table. A missing key gives nothing. Any other fault is Exit::config with the file, the line
// and the key, and never with the value.
class Table {
 public:
  Table(const Node& node, const std::string& file) : node_(&node), file_(&file) {}

  [[nodiscard]] const std::string& name() const { return node_->key; }
  [[nodiscard]] const std::string& file() const { return *file_; }
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }

  // Refuses any other key. Each of `secrets` may also end in _file or _env.
  void allow(const Keys& keys, const Keys& secrets = {}) const;
  // Refuses a table that has more than one of these.
  void at_most_one_of(const Keys& keys) const;

  // Never empty, and free of control characters.
  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  // The same for a value that people paste, such as an id or a URL: see base/pasted.hpp.
  [[nodiscard]] std::optional<std::string> pasted(std::string_view key) const;
  [[nodiscard]] std::string required_pasted(std::string_view key) const;
  // Pasted text, or a number or a flag as it is written.
  [[nodiscard]] std::optional<std::string> label(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> choice(std::string_view key, const std::vector<std::string>& choices) const;
  // The value that goes with the chosen name.
  template <class Value>
  [[nodiscard]] std::optional<Value> named(std::string_view key, const std::map<std::string, Value>& values) const {
    const auto names = std::views::keys(values);
    const auto name = choice(key, {names.begin(), names.end()});
    return name ? std::optional{values.at(*name)} : std::nullopt;
  }
  // A relative one starts from the file's directory.
  [[nodiscard]] std::optional<std::string> path(std::string_view key) const;
  [[nodiscard]] std::optional<bool> flag(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key, std::int64_t least, std::int64_t most) const;
  [[nodiscard]] std::optional<Millis> duration(std::string_view key, Millis least = 1ms) const;
  // From `key`, `key_file` or `key_env`.
  [[nodiscard]] SecretSource secret(std::string_view key) const;

  [[nodiscard]] std::vector<std::string> labels(std::string_view key) const;
  // A program's arguments, exactly as they are written.
  [[nodiscard]] std::vector<std::string> arguments(std::string_view key) const;
  [[nodiscard]] std::optional<Table> table(std::string_view key) const;
  // The items of an array of tables.
  [[nodiscard]] std::vector<Table> tables(std::string_view key) const;
  // This table's members. Ask each whether it `is_table` before reading from it.
  [[nodiscard]] std::vector<Table> members() const;
  [[nodiscard]] bool is_table() const { return std::holds_alternative<Node::Table>(node_->value); }
  // A table of text, numbers and flags.
  [[nodiscard]] std::optional<net::Pairs> pairs(std::string_view key) const;
  // A table as a JSON object, or null.
  [[nodiscard]] Json json(std::string_view key) const;

  // "FILE:LINE: `key` PROBLEM", at the key's line or else the table's.
  [[noreturn]] void fail(std::string_view key, std::string_view problem) const;

 private:
  [[nodiscard]] const Node* find(std::string_view key) const;
  template <class Type>
  [[nodiscard]] const Node* find_as(std::string_view key, std::string_view expected) const;
  [[nodiscard]] std::string checked(std::string_view text, std::string_view key) const;
  [[nodiscard]] std::string label_of(const Node& node, std::string_view key) const;
  [[nodiscard]] Json json_of(const Node& node, std::string_view key) const;

  const Node* node_;
  const std::string* file_;
};

}  // namespace wxtoken::config
