// `wxtoken refresh`.
#pragma once

#include "cli/command.hpp"

namespace wxtoken::cli {

struct RefreshOptions {
  static constexpr Synopsis synopsis{"refresh", "[APP...]",
                                     "Renew whatever is due; run it every minute, on any number of hosts",
                                     "  * * * * * wxtoken refresh        # in a crontab\n"
                                     "  wxtoken refresh --force shop     # after a leak"};

  Words apps;
  bool now = false;
  bool force = false;
  bool dry_run = false;
};

void declare(Declare add, RefreshOptions& options);
int run(const RefreshOptions& options, const Common& common);

}  // namespace wxtoken::cli
