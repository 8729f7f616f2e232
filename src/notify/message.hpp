// The text of an alert. No I/O.
#pragma once

#include "notify/record.hpp"

namespace wxtoken::notify {

struct Message {
  Level level = Level::ok;  // of its gravest problem
  std::string host;
  std::string text;  // starts with "wxtoken", which a robot can have as its keyword
};

// What a receiver asks of the text.
struct TextRules {
  std::size_t max_bytes = 0;
  bool has_entities = false;  // it reads "&amp;" as "&"
};

// A line for each problem, the gravest first. If that is too long, like problems share a line, and then the last lines
// give way to a count. No name or text can mention anyone, or start a line. There must be news.
Message compose(std::vector<Entry> news, const std::string& host, const TextRules& rules);

Message test_message(const std::string& host, const TextRules& rules);

}  // namespace wxtoken::notify
