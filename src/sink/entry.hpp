// The entries of `publish` that belong to one host. Those for Redis keys are in target.hpp.
#pragma once

#include <functional>

#include "sink/format.hpp"

namespace wxtoken::sink {

// In a path or an argument, it makes an entry apply to each merchant of a platform.
constexpr std::string_view merchant_mark = "{merchant}";

// Which value an entry gets, and how that is written.
struct Content {
  const Format* format = nullptr;
  std::string ticket;  // empty for the token
  bool for_merchants = false;

  [[nodiscard]] std::string encode(Item item) const {
    item.is_ticket = !ticket.empty();
    return format->encode(item);
  }
};

struct FileEntry {
  Content content;
  std::string path;
  // Names an app that would publish another value to the same file, or gives "". It may read all of apps.d.
  std::function<std::string()> rival;
};

struct CommandEntry {
  Content content;
  std::vector<std::string> words;
  std::size_t number = 0;  // in `publish`, counting from 1
};

}  // namespace wxtoken::sink
