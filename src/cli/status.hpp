// `wxtoken status`.
#pragma once

#include "cli/command.hpp"

namespace wxtoken::cli {

struct StatusOptions {
  static constexpr Synopsis synopsis{"status", "[APP...]", "Show the tokens and the store, and what is wrong with them",
                                     "  wxtoken status    # exits 0 ok, 1 warning, 2 critical, 3 unknown\n"
                                     "  wxtoken status --history shop\n"
                                     "  wxtoken status --locks --history import"};

  Words names;  // of apps, or with `locks` of locks
  bool json = false;
  bool prometheus = false;
  bool history = false;
  bool locks = false;
  bool local = false;
};

void declare(Declare add, StatusOptions& options);
int run(const StatusOptions& options, const Common& common);

}  // namespace wxtoken::cli
