#pragma once

#include <string>
#include <utility>

namespace wxtoken {

// A password or a token. It has no formatter and no conversion, so each use of the text is a `reveal()` that a reader
// can search for.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string text) : text_(std::move(text)) {}

  [[nodiscard]] const std::string& reveal() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }
  // Twelve hex digits of its SHA-256: tells tokens apart and is safe to show. Empty for an empty secret.
  [[nodiscard]] std::string fingerprint() const;

  bool operator==(const Secret&) const = default;

 private:
  std::string text_;
};

// Where the config says that a secret is. Nothing is read until it is needed, so a reader can share the config of a
// writer whose secret it may not see.
struct SecretSource {
  enum class Kind { none, literal, file, variable };

  Kind kind = Kind::none;
  Secret where;        // the secret itself, a path, or a variable's name
  bool exact = false;  // a literal that was decoded from a URL, and so has nothing to unwrap

  [[nodiscard]] bool named() const { return kind != Kind::none; }
  // Empty if none is named. It is unwrapped as base/pasted.hpp says. Throws Exit::config if it is named but unset,
  // empty, unreadable or flawed.
  [[nodiscard]] Secret load() const;
};

}  // namespace wxtoken
