#include "net/bundle.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace wxtoken::net {

Bundle::Bundle(std::string pem) : text_(std::move(pem)) {
  joined_.reserve(text_.size());
  std::size_t block_start = 0;
  for (std::size_t start = 0, end = 0; start < text_.size(); start = end) {
    end = std::min(text_.find('\n', start), text_.size() - 1) + 1;
    const std::string_view line = std::string_view(text_).substr(start, end - start);
    joined_ += trim(line);
    if (!contains(line, "-----END ")) continue;
    blocks_.push_back({block_start, end - block_start, joined_.size()});
    block_start = end;
  }
}

std::vector<std::string_view> Bundle::blocks_with_any(const std::vector<std::string>& pieces) const {
  std::vector<std::string_view> found;
  std::size_t joined_start = 0;
  for (const Block& block : blocks_) {
    const auto is_inside = [&](const std::string& piece) {
      // Several times as fast as std::string::find.
      return ::memmem(&joined_[joined_start], block.joined_end - joined_start, piece.data(), piece.size()) != nullptr;
    };
    if (std::ranges::any_of(pieces, is_inside))
      found.push_back(std::string_view(text_).substr(block.start, block.size));
    joined_start = block.joined_end;
  }
  return found;
}

}  // namespace wxtoken::net
