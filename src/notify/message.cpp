#include "notify/message.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "base/text.hpp"

namespace wxtoken::notify {
namespace {

// With these, the first line and the first problem fit the smallest limit.
constexpr std::size_t max_name_bytes = 200;
constexpr std::size_t max_text_bytes = 800;

constexpr std::size_t max_problems_apart = 20;
constexpr std::size_t names_in_a_line = 3;

using Group = std::span<const Entry>;

// Every robot's way to mention someone needs one of these characters. Their full-width forms read the same.
std::string harmless(std::string_view outside, std::size_t limit, const TextRules& rules) {
  std::string text = printable(outside);
  text = replace_all(replace_all(replace_all(text, "@", "＠"), "<", "＜"), ">", "＞");
  return abbreviate(rules.has_entities ? replace_all(text, "&", "&amp;") : text, limit);
}

// Problems that are equal in this can share a line.
auto likeness(const Entry& entry) {
  return std::tuple(-static_cast<int>(entry.level), entry.news, std::string_view(entry.cause),
                    std::string_view(entry.errcode));
}

std::vector<Group> groups_in(Group news, bool join_like_ones) {
  std::vector<Group> groups;
  while (!news.empty()) {
    std::size_t size = 1;
    while (join_like_ones && size < news.size() && likeness(news[size]) == likeness(news.front())) ++size;
    groups.push_back(news.first(size));
    news = news.subspan(size);
  }
  return groups;
}

std::string label_of(const Entry& entry) {
  if (entry.news == News::over) return "over";
  if (entry.news == News::fresh) return std::string(name_of(entry.level));
  return fmt::format("{} {}", entry.news == News::worse ? "now" : "still", name_of(entry.level));
}

std::string line_of(Group group, const TextRules& rules) {
  const Entry& first = group.front();
  std::vector<std::string> names;
  for (const Entry& entry : group.first(std::min(group.size(), names_in_a_line))) {
    names.push_back(harmless(entry.name, max_name_bytes, rules));
  }
  std::string line = fmt::format("\n{}: {}", label_of(first), join(names, ", "));
  if (group.size() > names.size()) line += fmt::format(" and {} more", group.size() - names.size());
  line += fmt::format(" [{}]", harmless(first.cause, max_name_bytes / 4, rules));
  if (first.text.empty()) return line;
  return fmt::format("{} {}{}", line, group.size() > 1 ? "the first of them: " : "",
                     harmless(first.text, max_text_bytes, rules));
}

std::string headline(Group news, const std::string& host) {
  const auto problems = [](std::size_t count) { return fmt::format("{} problem{}", count, count == 1 ? "" : "s"); };
  const auto over = static_cast<std::size_t>(std::ranges::count(news, News::over, &Entry::news));
  if (over == news.size()) return fmt::format("wxtoken ok on {}: {} over", host, problems(over));
  return fmt::format("wxtoken {} on {}: {}{}", name_of(news.front().level), host, problems(news.size() - over),
                     over == 0 ? "" : fmt::format(", and {} over", over));
}

std::string last_line(Group news, std::size_t left_out) {
  if (left_out > 0) return fmt::format("\n{} more did not fit: run `wxtoken status`", left_out);
  const bool needs_nothing = news.front().level == Level::ok || news.front().cause == job_cause;
  return needs_nothing ? "" : "\nFor more, run `wxtoken status` and `wxtoken doctor`.";
}

// As many of the groups as fit, and whether that is all of them.
std::pair<std::string, bool> text_of(Group news, bool join_like_ones, const std::string& host, const TextRules& rules) {
  std::string text = headline(news, host);
  std::size_t left = news.size();
  for (const Group group : groups_in(news, join_like_ones)) {
    const std::string line = line_of(group, rules);
    if (text.size() + line.size() + last_line(news, left - group.size()).size() > rules.max_bytes) break;
    text += line;
    left -= group.size();
  }
  return {text + last_line(news, left), left == 0};
}

}  // namespace

Message compose(std::vector<Entry> news, const std::string& host, const TextRules& rules) {
  std::ranges::sort(news, {},
                    [](const Entry& entry) { return std::pair(likeness(entry), std::string_view(entry.name)); });
  const std::string shown_host = harmless(host, max_name_bytes, rules);
  auto [text, is_whole] = text_of(news, news.size() > max_problems_apart, shown_host, rules);
  if (!is_whole) text = text_of(news, /*join_like_ones=*/true, shown_host, rules).first;
  return {news.front().level, host, std::move(text)};
}

Message test_message(const std::string& host, const TextRules& rules) {
  return {Level::ok, host,
          fmt::format("wxtoken test on {}: alerts will arrive here. `wxtoken doctor --notify` sent this.",
                      harmless(host, max_name_bytes, rules))};
}

}  // namespace wxtoken::notify
