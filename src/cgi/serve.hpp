#pragma once

#include <string>

#include "base/log.hpp"

namespace wxtoken::cgi {

// Answers the request in the environment and on stdin, and logs one line on stderr. Every failure is an answer too:
// it throws only where no web server runs us, or stdout cannot be written.
void serve(const std::string& config_path, const Log& log);

}  // namespace wxtoken::cgi
