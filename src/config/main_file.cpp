#include "config/main_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/pasted.hpp"
#include "base/text.hpp"

namespace wxtoken::config {
namespace {

// Each costs a reading of the whole file.
constexpr int max_bad_lines = 8;

// No app's name starts with a dot.
constexpr std::string_view stand_in = ".unread-";

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines(1);
  for (const char c : text) {
    lines.back() += c;
    if (c == '\n') lines.emplace_back();
  }
  return lines;
}

bool is_heading(std::string_view line) { return trim(line).starts_with('['); }

// The NAME of a heading such as [apps.NAME], whose `start` is "[apps.", whether or not it is TOML.
std::optional<std::string> name_in_heading(std::string_view line, std::string_view start) {
  line = trim(line);
  if (line.starts_with("[[")) line.remove_prefix(1);
  if (!line.starts_with(start)) return std::nullopt;
  line.remove_prefix(start.size());
  const bool quoted = line.starts_with('"') || line.starts_with('\'');
  const std::string_view name =
      quoted ? line.substr(1, line.find(line.front(), 1) - 1) : unwrapped(line.substr(0, line.find_first_of(".]")));
  return name.empty() || contains(name, "\\") ? std::nullopt : std::optional{printable(name)};
}

// The table that this line is the heading or a key of. A line that is neither may be what is left of another heading.
std::optional<std::string> owner_of_line(const std::vector<std::string>& lines, std::size_t index,
                                         std::string_view start) {
  if (!is_heading(lines[index]) && !contains(lines[index], "=") && !contains(lines[index], "＝")) return std::nullopt;
  while (index > 0 && !is_heading(lines[index])) --index;
  return name_in_heading(lines[index], start);
}

// Nothing if a bad line is no app's or client's.
std::optional<MainFile> parse_around_bad_lines(std::string_view text, const std::string& file) {
  if (!is_utf8(text) || text.find('\0') != std::string_view::npos) return std::nullopt;
  std::vector<std::string> lines = lines_of(without_bom(text));
  MainFile parsed;
  for (int round = 0; round <= max_bad_lines; ++round) {
    try {
      parsed.root = parse_toml(join(lines, ""), file);
      return parsed;
    } catch (const SyntaxError& error) {
      const std::size_t index = std::min(error.line(), lines.size()) - 1;
      const auto app = owner_of_line(lines, index, "[apps.");
      const auto client = owner_of_line(lines, index, "[clients.");
      if (!app && !client) break;
      if (app) parsed.syntax_errors.emplace(*app, error.what());
      if (client) parsed.client_syntax_errors.emplace(*client, error.what());
      // The keys below a bad heading must not join the table above it.
      lines[index] = is_heading(lines[index]) ? fmt::format("[apps.'{}{}']\n", stand_in, index) : "\n";
    }
  }
  return std::nullopt;
}

bool is_stand_in(std::string_view name) { return name.starts_with(stand_in); }

}  // namespace

MainFile parse_main_file(std::string_view text, const std::string& file) {
  try {
    return {.root = parse_toml(text, file)};
  } catch (const SyntaxError&) {
    std::optional<MainFile> parsed = parse_around_bad_lines(text, file);
    if (!parsed) throw;
    std::erase_if(parsed->syntax_errors, [](const auto& error) { return is_stand_in(error.first); });
    for (Node& table : parsed->root.children) {
      std::erase_if(table.children, [](const Node& app) { return is_stand_in(app.key); });
    }
    return std::move(*parsed);
  }
}

}  // namespace wxtoken::config
