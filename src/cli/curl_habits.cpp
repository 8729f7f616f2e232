#include "cli/curl_habits.hpp"

#include <array>
#include <utility>

#include "base/error.hpp"

namespace wxtoken::cli {
namespace {

// These ask for what `api` does anyway, or make no difference to it. A redirect is an error even with -L.
constexpr std::array harmless{"-s,--silent",   "-S,--show-error",  "--no-progress-meter", "-#,--progress-bar",
                              "-f,--fail",     "--fail-with-body", "--compressed",        "-g,--globoff",
                              "-L,--location", "-N,--no-buffer",   "-q,--disable"};

constexpr auto unsupported = std::to_array<std::pair<const char*, const char*>>({
    {"-G,--get", "put the query into PATH, as in '/cgi-bin/user/info?openid=x'"},
    {"--data-urlencode", "put a query into PATH, which is escaped for you, or send JSON with -d"},
    {"--url-query", "put the query into PATH, which is escaped for you"},
    {"-T,--upload-file", "use -X PUT --data-binary @FILE, or -F NAME=@FILE"},
    {"-O,--remote-name", "name the file with -o FILE"},
    {"-J,--remote-header-name", "name the file with -o FILE"},
    {"-I,--head", "only the body is printed; -X HEAD sends such a request"},
    {"-i,--include", "only the body is printed; -v logs the HTTP status"},
    {"-D,--dump-header", "only the body is printed; -v logs the HTTP status"},
    {"-w,--write-out", "the exit status is 0 only on success, and -v logs the HTTP status"},
    {"-u,--user", "the app's token is added for you; choose the app with --app"},
    {"--oauth2-bearer", "the app's token is added for you; choose the app with --app"},
    {"-b,--cookie", "use -H 'Cookie: NAME=VALUE'"},
    {"-e,--referer", "use -H 'Referer: URL'"},
    {"-k,--insecure", "certificates are always verified; name a private CA in the config's http.ca_file"},
    {"--cacert", "set http.ca_file in the config"},
    {"--capath", "set http.ca_file in the config"},
    {"-x,--proxy", "set http.proxy in the config"},
    {"--noproxy", "only the config's http.proxy is ever used"},
    {"--connect-timeout", "--timeout limits the whole call"},
    {"--retry", "a call may take effect twice, so it is repeated only if the token was dead"},
});

}  // namespace

void declare_curl_habits(Declare add, CurlOptions& options) {
  add.word("--url", "", options.url, "");
  add.word("--json", "", options.json, "");
  add.word("--data-ascii", "", options.data_ascii, "");
  add.word("--data-binary", "", options.data_binary, "");
  add.word("--data-raw", "", options.data_raw, "");
  add.words("--form-string", "", options.form_strings, "");
  add.word("-A,--user-agent", "", options.user_agent, "");
  add.word("-m,--max-time", "", options.max_time, "");
  for (const char* names : harmless) add.flag(names, options.has_no_effect, "");
  for (const auto& [names, advice] : unsupported) add.refuse(names, advice);
}

Millis parse_max_time(const std::string& text) {
  const auto point = text.find('.');
  const std::string thousandths =
      point == std::string::npos ? "" : (text.substr(point + 1) + "000").substr(0, 3) + "ms";
  const auto duration = parse_duration(text.substr(0, point) + thousandths);
  if (!duration || *duration == 0ms) throw Error(Exit::usage, "-m needs a number of seconds above zero, such as 2.5");
  return *duration;
}

}  // namespace wxtoken::cli
