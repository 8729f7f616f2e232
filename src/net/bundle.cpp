#include "net/bundle.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/text.hpp"

namespace wxtoken::net {
namespace {

constexpr std::size_t none = std::string_view::npos;

// As `text.find(piece, from)`, which is several times slower.
std::size_t search(std::string_view text, std::string_view piece, std::size_t from) {
  const std::string_view rest = text.substr(std::min(from, text.size()));
  const auto* match = static_cast<const char*>(::memmem(rest.data(), rest.size(), piece.data(), piece.size()));
  return match == nullptr || rest.empty() ? none : static_cast<std::size_t>(match - text.data());
}

}  // namespace

// The lines are joined in place, because a second buffer of this size would cost more than all searches.
Bundle::Bundle(std::string pem) : text_(std::move(pem)) {
  const std::string_view all = text_;
  std::size_t size = 0;
  bool after_mark = false;
  for (std::size_t start = 0, end = 0; start < all.size(); start = end + 1) {
    end = std::min(all.find('\n', start), all.size());
    const std::string_view line = trim(all.substr(start, end - start));
    const bool is_mark = line.ends_with("-----");
    if (size > 0 && (is_mark || after_mark)) text_[size++] = '\n';
    std::memmove(&text_[size], line.data(), line.size());
    size += line.size();
    after_mark = is_mark;
  }
  text_.resize(size);
}

std::vector<std::string_view> Bundle::blocks_with_any(const std::vector<std::string>& pieces) const {
  const std::string_view text = text_;
  std::set<std::size_t> starts;
  for (const std::string& piece : pieces) {
    for (std::size_t found = search(text, piece, 0); found != none;
         found = search(text, piece, text.find('\n', found + 1))) {
      starts.insert(text.rfind("-----BEGIN ", found));
    }
  }
  starts.erase(none);

  std::vector<std::string_view> blocks;
  blocks.reserve(starts.size());
  for (const std::size_t start : starts) {
    const std::string_view rest = text.substr(start);
    blocks.push_back(rest.substr(0, rest.find('\n', rest.find("-----END "))));
  }
  return blocks;
}

}  // namespace wxtoken::net
