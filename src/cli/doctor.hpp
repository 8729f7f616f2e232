// `wxtoken doctor`.
#pragma once

#include "cli/command.hpp"

namespace wxtoken::cli {

struct DoctorOptions {
  static constexpr Synopsis synopsis{"doctor", "[APP...]", "Check the config, the store, the issuers and the timer",
                                     "  sudo wxtoken doctor    # a user who has the secret can check the most"};

  Words apps;
  bool notify = false;
};

void declare(Declare add, DoctorOptions& options);
int run(const DoctorOptions& options, const Common& common);

}  // namespace wxtoken::cli
