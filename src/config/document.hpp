#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.hpp"

namespace wxtoken::config {

constexpr std::size_t max_config_bytes = std::size_t{4} * 1024 * 1024;

// A TOML value, with where it stands.
struct Node {
  struct Table {};
  struct Array {};
  struct Date {};

  std::string key;  // empty in an array
  std::uint32_t line = 0;
  std::variant<Table, Array, std::string, std::int64_t, double, bool, Date> value;
  std::vector<Node> children;  // of a table, in the file's order, or of an array
};

class SyntaxError : public Error {
 public:
  SyntaxError(std::size_t line, const std::string& message) : Error(Exit::config, message), line_(line) {}
  [[nodiscard]] std::size_t line() const { return line_; }  // from 1

 private:
  std::size_t line_;
};

// Throws Exit::config with the file and the line, and never with any of the file's text.
Node parse_toml(std::string_view text, const std::string& file);

}  // namespace wxtoken::config
