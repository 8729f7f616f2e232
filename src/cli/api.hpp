// `wxtoken api`.
#pragma once

#include "cli/command.hpp"
#include "cli/curl_habits.hpp"

namespace wxtoken::cli {

struct ApiOptions {
  static constexpr Synopsis synopsis{"api", "PATH",
                                     "Call the app's API with the token added, and again if that was dead",
                                     "  wxtoken api /cgi-bin/message/custom/send -d @message.json\n"
                                     "  wxtoken api '/cgi-bin/media/upload?type=image' -F media=@logo.png"};

  MaybeWord path;
  MaybeWord app;
  MaybeWord method;
  Words headers;
  Words data;
  Words form;
  MaybeWord output;
  std::optional<Millis> timeout;
  CurlOptions curl;
};

void declare(Declare add, ApiOptions& options);
int run(const ApiOptions& options, const Common& common);

}  // namespace wxtoken::cli
