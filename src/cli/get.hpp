// `wxtoken get`.
#pragma once

#include "cli/command.hpp"

namespace wxtoken::cli {

struct GetOptions {
  static constexpr Synopsis synopsis{"get", "[APP]", "Print a working token",
                                     "  token=$(wxtoken get shop)\n"
                                     "  token=$(echo \"$token\" | wxtoken get shop --rejected -)    # after a 40001"};

  MaybeWord app;
  MaybeWord ticket;
  MaybeWord rejected;
  std::optional<Millis> min_ttl;
  bool json = false;
  bool local = false;

  bool operator==(const GetOptions&) const = default;
};

void declare(Declare add, GetOptions& options);
int run(const GetOptions& options, const Common& common);

}  // namespace wxtoken::cli
