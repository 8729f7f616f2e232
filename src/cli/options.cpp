#include "cli/options.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/flock_habits.hpp"

namespace wxtoken::cli {
namespace {

template <class Options>
void choose(CLI::App& app, Invocation& invocation) {
  declare(Declare(app), invocation.command.emplace<Options>());
}

struct Subcommand : Synopsis {
  void (*choose)(CLI::App&, Invocation&);
};

template <class... Options>
constexpr std::array<Subcommand, sizeof...(Options)> subcommands_of(
    std::type_identity<std::variant<ShowText, Options...>> /*command*/) {
  return {Subcommand{Options::synopsis, choose<Options>}...};
}

constexpr auto subcommands = subcommands_of(std::type_identity<decltype(Invocation::command)>{});

// CLI11's help, with our own synopsis and without its notes on which option excludes which.
class Help final : public CLI::Formatter {
 public:
  Help() {
    column_width(26);
    label("Positionals", "Arguments");
  }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    const auto* subcommand = std::ranges::find(subcommands, app->get_name(), &Subcommand::name);
    return fmt::format("\nUsage: {} [OPTION...] {}\n", name,
                       subcommand == subcommands.end() ? "COMMAND" : subcommand->operands);
  }

  std::string make_option_opts(const CLI::Option* option) const override { return " " + option->get_type_name(); }
};

[[noreturn]] void refuse(const CLI::App& scope, const std::string& problem) {
  const std::string command = scope.get_parent() == nullptr ? "wxtoken" : "wxtoken " + scope.get_name();
  throw Error(Exit::usage, problem.ends_with('?') ? problem : fmt::format("{}: see `{} --help`", problem, command));
}

[[noreturn]] void refuse_stray(const CLI::App& root, const CLI::App& scope, const std::string& word) {
  Words known;
  if (word.starts_with('-')) {
    for (const CLI::App* app : {&scope, &root}) {
      for (const CLI::Option* option : app->get_options()) {
        if (option->get_group().empty()) continue;
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
      }
    }
    const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    refuse(scope, "unknown option " + quote_argument(name) + suggestion(name, known));
  }
  if (scope.get_name() == "lock") refuse(scope, "too many arguments; a command comes after --, as in `NAME -- CMD`");
  if (&scope != &root) refuse(scope, "too many arguments");
  for (const Subcommand& subcommand : subcommands) known.emplace_back(subcommand.name);
  refuse(scope, "unknown command " + quote_argument(word) + suggestion(word, known));
}

CLI::Option* hide_if_unexplained(CLI::Option* option) {
  return option->get_description().empty() ? option->group("") : option;
}

// Also seconds with a fraction, as flock and sleep take them.
std::optional<Millis> parse_duration_argument(const std::string& text) {
  const auto point = text.find('.');
  if (point == std::string::npos) return parse_duration(text);
  if (text == "." || text.find_first_not_of("0123456789", point + 1) != std::string::npos) return std::nullopt;
  return parse_duration(text.substr(0, point) + (text.substr(point + 1) + "000").substr(0, 3) + "ms");
}

}  // namespace

Declare::Option Declare::Option::excludes(Option other) { return Option(option_->excludes(other.option_)); }

Declare::Option Declare::Option::needs(Option other) { return Option(option_->needs(other.option_)); }

Declare::Option Declare::flag(const char* names, bool& target, const char* help) {
  return Option(
      hide_if_unexplained(app_.add_flag_callback(names, [&target] { target = true; }, help)->disable_flag_override()));
}

Declare::Option Declare::word(const char* names, const char* type, MaybeWord& target, const char* help) {
  return Option(option(names, type, help, [&target](const Words& values) { target = values.back(); }));
}

Declare::Option Declare::words(const char* names, const char* type, Words& target, const char* help) {
  CLI::Option* added = option(names, type, help, [&target](const Words& values) { target = values; });
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  return Option(added->get_positional() ? added->expected(0, -1)->allow_extra_args() : added);
}

Declare::Option Declare::duration(const char* names, std::optional<Millis>& target, const char* help) {
  return Option(option(names, "DURATION", help, [&target, names](const Words& values) {
    target = parse_duration_argument(values.back());
    if (!target) throw Error(Exit::usage, fmt::format("{} needs {}", names, duration_syntax));
  }));
}

Declare::Option Declare::exit_status(const char* names, std::optional<int>& target, const char* help) {
  return Option(option(names, "N", help, [&target, names](const Words& values) {
    const std::int64_t number = parse_integer(values.back()).value_or(-1);
    if (number < 0 || number > 255) throw Error(Exit::usage, fmt::format("{} needs a number from 0 to 255", names));
    target = static_cast<int>(number);
  }));
}

void Declare::refuse(const char* names, const char* advice) {
  const auto fail = [names, advice](const Words& /*values*/) {
    throw Error(Exit::usage, fmt::format("{} is not supported: {}", replace_all(names, ",", " or "), advice));
  };
  option(names, "", "", fail)->expected(0, 1)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

CLI::Option* Declare::option(const char* names, const char* type, const char* help,
                             const std::function<void(const Words&)>& store) {
  const auto callback = [store](const CLI::results_t& values) {
    store(values);
    return true;
  };
  return hide_if_unexplained(app_.add_option(names, CLI::callback_t(callback), help)->type_name(type));
}

Invocation parse_arguments(Words words) {
  // CLI11 would rewrite the command after `--`.
  const auto dashes = std::ranges::find(words, "--");
  std::optional<Words> command;
  if (dashes != words.end()) command.emplace(std::next(dashes), words.end());
  words.erase(dashes, words.end());
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }

  Invocation invocation;
  bool version = false;
  CLI::App root("Shares one WeChat access token, and locks, between hosts.", "wxtoken");
  root.allow_extras()->fallthrough()->require_subcommand(0, 1);
  root.formatter(std::make_shared<Help>())->group("Commands");
  Declare add(root);
  add.word("-c,--config", "FILE", invocation.global.config, "The config file");
  add.flag("-v,--verbose", invocation.global.verbose, "Log each step to stderr");
  add.word("--trace", "ID", invocation.global.trace, "The trace id; default: $WXTOKEN_TRACE, or random");
  add.flag("--version", version, "Print the version");

  const CLI::App* scope = &root;
  // Building every subcommand and its options would be a good part of a quick command.
  const auto may_be_chosen = [&](const Subcommand& one) { return std::ranges::count(words, one.name) > 0; };

  const bool needs_all = std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0 ||
                         std::ranges::none_of(subcommands, may_be_chosen);
  for (const Subcommand& subcommand : subcommands) {
    if (!needs_all && !may_be_chosen(subcommand)) continue;
    CLI::App* app = root.add_subcommand(subcommand.name, subcommand.summary);
    app->preparse_callback([&, app](std::size_t /*remaining*/) {
      scope = app;
      app->footer(
          fmt::format("-c, -v and --trace work here too; see wxtoken(1).\n\nExamples:\n{}", subcommand.examples));
      subcommand.choose(*app, invocation);
    });
  }
  root.footer(
      "Examples:\n  WXTOKEN_APPID=wx... WXTOKEN_SECRET=... wxtoken get\n  wxtoken lock --help\n\nThe reference is in "
      "wxtoken(1) and wxtoken.toml(5).");

  bool help = false;
  MaybeWord problem;
  try {
    root.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    help = true;
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  auto* lock = std::get_if<LockOptions>(&invocation.command);
  const Words strays = root.remaining(/*recurse=*/true);
  if (lock != nullptr && !command) refuse_flock_command(words);
  // In `lock NAME df -h`, the -h is not meant for us.
  if (lock != nullptr && !strays.empty()) refuse_stray(root, *scope, strays.front());
  // CLI11 leaves an empty line in the place of the hidden options.
  if (help) return {.command = ShowText{replace_all(root.help(), "\n\n\n", "\n\n")}};
  if (problem) refuse(*scope, *problem);
  if (version) return {.command = ShowText{"wxtoken " WXTOKEN_VERSION "\n"}};
  if (!strays.empty()) refuse_stray(root, *scope, strays.front());
  if (scope == &root) refuse(root, "a command is needed");

  if (command && lock == nullptr) refuse(*scope, "only `lock` takes a command after --");
  if (command && command->empty()) refuse(*scope, "no command follows --");
  if (command) lock->command = std::move(*command);
  return invocation;
}

}  // namespace wxtoken::cli
