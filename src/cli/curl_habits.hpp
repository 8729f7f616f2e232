// What people who come from curl type after `wxtoken api`. None of it is in --help.
#pragma once

#include "cli/command.hpp"

namespace wxtoken::cli {

// curl's options that work here too.
struct CurlOptions {
  MaybeWord url;
  MaybeWord json;
  MaybeWord data_ascii;
  MaybeWord data_binary;
  MaybeWord data_raw;
  Words form_strings;
  MaybeWord user_agent;
  MaybeWord max_time;
  bool has_no_effect = false;
};

// Also declares those that do not work, each with what to use instead.
void declare_curl_habits(Declare add, CurlOptions& options);

// The value of -m: seconds with any fraction, or a duration of ours. Throws Exit::usage.
Millis parse_max_time(const std::string& text);

}  // namespace wxtoken::cli
