// What every subcommand is made of. Each has a struct of options with a `synopsis`, a `declare` that binds the command
// line to that struct, and a `run` that returns the exit status or throws an Error.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "base/time.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace wxtoken::cli {

using Words = std::vector<std::string>;
using MaybeWord = std::optional<std::string>;

// What --help says about a subcommand.
struct Synopsis {
  const char* name;
  const char* operands;
  const char* summary;
  const char* examples;
};

// What the global options give to every subcommand.
struct Common {
  std::string config_path;  // empty: search for it
  Log log;
};

// Declares options, so that only one file has to compile CLI11. All values are taken as plain text, because CLI11's own
// conversions quote them in their errors. An option whose `help` is empty is hidden from --help.
class Declare {
 public:
  class Option {
   public:
    explicit Option(CLI::Option* option) : option_(option) {}
    Option excludes(Option other);
    Option needs(Option other);

   private:
    CLI::Option* option_;
  };

  explicit Declare(CLI::App& app) : app_(app) {}

  Option flag(const char* names, bool& target, const char* help);
  Option word(const char* names, const char* type, MaybeWord& target, const char* help);
  Option words(const char* names, const char* type, Words& target, const char* help);
  Option duration(const char* names, std::optional<Millis>& target, const char* help);
  Option exit_status(const char* names, std::optional<int>& target, const char* help);
  // A hidden option of another tool, with or without a value, that fails with `advice`.
  void refuse(const char* names, const char* advice);

 private:
  CLI::Option* option(const char* names, const char* type, const char* help,
                      const std::function<void(const Words&)>& store);

  CLI::App& app_;
};

}  // namespace wxtoken::cli
