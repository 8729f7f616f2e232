// JSON as servers really send it.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <istream>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace wxtoken {
namespace {

using Node = nlohmann::json;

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

// Pieces of JSON text as a stream, in which each string is short and valid. The parser keeps a whole string in memory.
class ShortStrings final : public std::streambuf {
 public:
  explicit ShortStrings(const std::function<std::string()>& next_piece) : next_piece_(next_piece) {}

 private:
  static constexpr std::size_t longest_string = 4096;

  int_type underflow() override {
    output_.clear();
    while (output_.empty()) {
      const std::string piece = next_piece_();
      if (piece.empty()) return traits_type::eof();
      for (const char c : piece) take(c);
    }
    setg(output_.data(), output_.data(), output_.data() + output_.size());
    return traits_type::to_int_type(output_.front());
  }

  void take(char c) {
    if (string_.empty()) {
      (c == '"' ? string_ : output_) += c;
    } else if (c == '"' && !escaped_) {
      output_ += with_valid_strings(std::exchange(string_, {}), Encoding::utf8) + '"';
    } else {
      escaped_ = c == '\\' && !escaped_;
      if (string_.size() < longest_string) string_ += c;
    }
  }

  const std::function<std::string()>& next_piece_;
  std::string output_;
  std::string string_;  // the one that is being read, from its opening quote
  bool escaped_ = false;
};

// Follows the parser through a text, and keeps the values at some pointers.
class Skimmer final : public nlohmann::json_sax<Node> {
 public:
  explicit Skimmer(const std::vector<std::string>& pointers) : pointers_(pointers) {}

  [[nodiscard]] const Node& kept() const { return kept_; }

  bool null() override { return value(nullptr); }
  bool boolean(bool flag) override { return value(flag); }
  bool number_integer(number_integer_t number) override { return value(number); }
  bool number_unsigned(number_unsigned_t number) override { return value(number); }
  bool number_float(number_float_t number, const string_t& /*text*/) override { return value(number); }
  bool string(string_t& text) override { return value(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return enter(Node::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return enter(Node::value_t::array); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Node::exception& /*error*/) override {
    return false;
  }

  bool key(string_t& name) override {
    if (ignored_depth_ == 0) open_.back().name = name;
    return true;
  }

 private:
  // A container that leads to one of the pointers.
  struct Level {
    Node* kept;
    std::string pointer;
    std::string name;       // of the next value, in an object
    std::size_t index = 0;  // in an array
  };

  // Stores the next value if it is wanted, or leads to one that is. Returns where, and its pointer.
  std::optional<Level> keep(Node node) {
    if (open_.empty()) return Level{&(kept_ = std::move(node))};
    Level& parent = open_.back();
    const bool in_array = parent.kept->is_array();
    const std::size_t index = parent.index++;
    std::string pointer =
        parent.pointer + '/' +
        (in_array ? std::to_string(index) : replace_all(replace_all(parent.name, "~", "~0"), "/", "~1"));
    const auto passes_here = [&](const std::string& wanted) { return (wanted + '/').starts_with(pointer + '/'); };
    if (std::ranges::none_of(pointers_, passes_here)) return std::nullopt;
    Node& place = in_array ? (*parent.kept)[index] : (*parent.kept)[parent.name];
    return Level{&(place = std::move(node)), std::move(pointer)};
  }

  template <class Value>
  bool value(const Value& content) {
    if (ignored_depth_ == 0) keep(content);
    return true;
  }

  bool enter(Node::value_t type) {
    if (auto level = ignored_depth_ == 0 ? keep(type) : std::nullopt) {
      open_.push_back(std::move(*level));
    } else {
      ++ignored_depth_;
    }
    return true;
  }

  bool leave() {
    if (ignored_depth_ == 0) {
      open_.pop_back();
    } else {
      --ignored_depth_;
    }
    return true;
  }

  const std::vector<std::string>& pointers_;
  Node kept_;
  std::vector<Level> open_;
  std::size_t ignored_depth_ = 0;
};

}  // namespace

std::optional<Json> Json::parse_leniently(std::string_view text) {
  if (auto json = parse(text)) return json;
  text = without_bom(text);
  if (auto json = parse(with_valid_strings(text, Encoding::utf8))) return json;
  // In GBK and Big5, the second byte of a character can be that of a backslash.
  return parse(with_valid_strings(text, Encoding::double_byte));
}

std::optional<Json> Json::skim(const std::function<std::string()>& next_piece,
                               const std::vector<std::string>& pointers) {
  ShortStrings text(next_piece);
  Skimmer skimmer(pointers);
  if (!Node::sax_parse(std::istream(&text), &skimmer)) return std::nullopt;
  return parse(skimmer.kept().dump());
}

}  // namespace wxtoken
