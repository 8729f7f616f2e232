// `wxtoken cgi`.
#pragma once

#include "cli/command.hpp"

namespace wxtoken::cli {

struct CgiOptions {
  static constexpr Synopsis synopsis{"cgi", "", "Answer one HTTP request for a web server",
                                     "  REQUEST_METHOD=GET PATH_INFO=/token/shop HTTP_AUTHORIZATION=\"Bearer $key\" "
                                     "wxtoken cgi"};
};

void declare(Declare add, CgiOptions& options);
int run(const CgiOptions& options, const Common& common);

}  // namespace wxtoken::cli
