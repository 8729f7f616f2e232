#pragma once

#include <string>
#include <vector>

#include "base/secret.hpp"

namespace wxtoken::config {

class Table;

// One [[notify]] table: where alerts go.
struct Receiver {
  enum class Format { wecom, dingtalk, feishu, slack, json };

  std::string name;  // "notify 2 (slack)", which is safe to show
  Format format{};
  SecretSource url;
};

// From the top table of the main file. No URL is loaded or checked here, so a wrong one stops no `get`.
std::vector<Receiver> read_receivers(const Table& top);

}  // namespace wxtoken::config
