// `wxtoken authorize`.
#pragma once

#include "cli/command.hpp"

namespace wxtoken::cli {

struct AuthorizeOptions {
  static constexpr Synopsis synopsis{"authorize", "APP {- | --undo | --link URL}",
                                     "Store a refresh token, or add a merchant to a platform",
                                     "  wxtoken authorize books - <refresh-token.txt\n"
                                     "  wxtoken authorize platform --link https://example.com/authorized\n"
                                     "  echo \"$auth_code\" | wxtoken authorize platform -"};

  MaybeWord app;
  MaybeWord input;
  MaybeWord link;
  bool undo = false;
};

void declare(Declare add, AuthorizeOptions& options);
int run(const AuthorizeOptions& options, const Common& common);

}  // namespace wxtoken::cli
