#pragma once

#include <string>
#include <variant>

#include "cli/api.hpp"
#include "cli/authorize.hpp"
#include "cli/cgi.hpp"
#include "cli/doctor.hpp"
#include "cli/get.hpp"
#include "cli/lock.hpp"
#include "cli/refresh.hpp"
#include "cli/status.hpp"

// The command line, parsed.
namespace wxtoken::cli {

struct GlobalOptions {
  MaybeWord config;
  MaybeWord trace;
  bool verbose = false;

  bool operator==(const GlobalOptions&) const = default;
};

// --help or --version.
struct ShowText {
  std::string text;
};

struct Invocation {
  GlobalOptions global;
  std::variant<ShowText, RefreshOptions, GetOptions, LockOptions, UnlockOptions, StatusOptions, ApiOptions,
               AuthorizeOptions, CgiOptions, DoctorOptions>
      command;
};

// `words` lacks the program's name. Throws Exit::usage, with a message that repeats no word that could be a secret.
Invocation parse_arguments(Words words);

}  // namespace wxtoken::cli
