#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wxtoken::net {

// A PEM file that can be searched without decoding it. A block is all the text after one END line, up to and with the
// next. It is given unchanged, so that OpenSSL alone decides what counts as a certificate.
class Bundle {
 public:
  explicit Bundle(std::string pem);

  // The blocks whose base64 holds one of `pieces`, in the file's order.
  [[nodiscard]] std::vector<std::string_view> blocks_with_any(const std::vector<std::string>& pieces) const;

 private:
  struct Block {
    std::size_t start = 0;
    std::size_t size = 0;
    std::size_t joined_end = 0;
  };

  std::string text_;
  std::string joined_;  // the text without its line breaks
  std::vector<Block> blocks_;
};

}  // namespace wxtoken::net
