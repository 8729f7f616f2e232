// What is said to the client and to the log. No I/O.
#pragma once

#include "cgi/request.hpp"

namespace wxtoken::cgi {

struct Answer {
  Result result = Result::ok;
  std::string body;  // of a success. A failure's is fixed text, so it cannot give anything away.

  // Only for the log.
  std::string client;
  std::string app;  // only a name that we know, since what the client sent could be a misplaced key
  std::string fingerprint;
  std::string detail;
};

// "ok", "wrong_key"
std::string_view name_of(Result result);

// The headers and the body, for stdout.
std::string response_text(const Request& request, const Answer& answer);

}  // namespace wxtoken::cgi
