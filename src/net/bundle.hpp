#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wxtoken::net {

// The blocks of a PEM file, which can be searched without decoding them.
class Bundle {
 public:
  explicit Bundle(std::string pem);

  // The blocks whose base64 holds one of `pieces`, in the file's order. Each goes from its BEGIN line to its END line.
  [[nodiscard]] std::vector<std::string_view> blocks_with_any(const std::vector<std::string>& pieces) const;

 private:
  std::string text_;  // each block's base64 is on one line
};

}  // namespace wxtoken::net
