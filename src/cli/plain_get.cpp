#include "cli/plain_get.hpp"

namespace wxtoken::cli {
namespace {

// To CLI11, `++` ends a subcommand.
bool is_operand(const std::string& word) { return !word.empty() && !word.starts_with('-') && word != "++"; }

}  // namespace

std::optional<Invocation> parse_plain_get(const Words& words) {
  GlobalOptions global;
  Words operands;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool names_config = (*word == "-c" || *word == "--config") && !global.config;
    if (names_config) ++word;
    if (word == words.end() || !is_operand(*word)) return std::nullopt;
    if (names_config) {
      global.config = *word;
    } else {
      operands.push_back(*word);
    }
  }
  if (operands == Words{"cgi"}) return Invocation{global, CgiOptions{}};
  if (operands.empty() || operands.size() > 2 || operands.front() != "get") return std::nullopt;
  return Invocation{global, GetOptions{.app = operands.size() == 2 ? MaybeWord{operands.back()} : std::nullopt}};
}

}  // namespace wxtoken::cli
