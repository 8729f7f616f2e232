#include "cli/api.hpp"

#include <algorithm>

#include "api/arguments.hpp"
#include "api/call.hpp"
#include "api/path.hpp"
#include "base/text.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "host/connections.hpp"
#include "platform/catalog.hpp"
#include "platform/get.hpp"

namespace wxtoken::cli {
namespace {

std::optional<Spool> read_body(const ApiOptions& options, const net::Pairs& headers) {
  const CurlOptions& curl = options.curl;
  std::vector<MaybeWord> given{curl.json, curl.data_ascii, curl.data_binary, curl.data_raw};
  given.insert(given.end(), options.data.begin(), options.data.end());
  std::erase(given, std::nullopt);
  const bool has_form = !options.form.empty() || !curl.form_strings.empty();
  if (given.size() > (has_form ? 0U : 1U)) throw Error(Exit::usage, "a call has one body: give -d once, or -F");
  if (given.empty()) return std::nullopt;
  const std::string argument = given.front().value_or("");
  return api::prepare_data(curl.data_raw ? Spool(argument) : api::read_data(argument), headers,
                           curl.data_binary.has_value());
}

// All but the path and the timeout, which depend on the config.
api::Call read_call(const ApiOptions& options) {
  const CurlOptions& curl = options.curl;
  api::Call call{.method = options.method ? api::parse_method(*options.method) : ""};
  for (const std::string& header : options.headers) call.headers.push_back(api::parse_header(header));
  if (curl.user_agent) call.headers.push_back(api::parse_header("User-Agent: " + *curl.user_agent));
  if (curl.json && !net::header_in(call.headers, "Accept")) call.headers.emplace_back("Accept", "application/json");

  call.data = read_body(options, call.headers);
  for (const std::string& part : options.form) call.parts.push_back(api::read_form_part(part));
  for (const std::string& part : curl.form_strings) call.parts.push_back(api::literal_form_part(part));
  if (call.method == "HEAD" && (call.data || !call.parts.empty())) {
    throw Error(Exit::usage, "-X HEAD sends no data: leave out -d and -F");
  }
  return call;
}

}  // namespace

void declare(Declare add, ApiOptions& options) {
  add.word("PATH", "", options.path, "Below the app's endpoint, with any query");
  add.word("--app", "APP", options.app, "Default: the only app, or default_app");
  add.word("-X,--request", "METHOD", options.method, "Default: POST with -d or -F, else GET");
  add.words("-H,--header", "HEADER", options.headers, "Add 'NAME: VALUE'; may be repeated");
  add.words("-d,--data", "DATA", options.data, "Send this JSON; @FILE reads a file, and @- stdin");
  add.words("-F,--form", "NAME=@FILE", options.form, "Upload a file, or send NAME=VALUE; may be repeated");
  add.word("-o,--output", "FILE", options.output, "Write the body here, on success only");
  add.duration("--timeout", options.timeout, "For the call; default: http.timeout");
  declare_curl_habits(add, options.curl);
}

int run(const ApiOptions& options, const Common& common) {
  if (options.timeout == 0ms) throw Error(Exit::usage, "--timeout must be more than zero");
  if (options.output == "") throw Error(Exit::usage, "-o needs a file");
  if (options.path && options.curl.url) throw Error(Exit::usage, "a call has one PATH: leave out --url");
  const std::optional<Millis> timeout =
      options.curl.max_time ? parse_max_time(*options.curl.max_time) : options.timeout;
  const std::string path = options.path.value_or(options.curl.url.value_or(""));
  // A mistake on the command line comes before one in the config, but a URL can only be judged by the config.
  if (!contains(path, "://")) api::checked_path(path);
  api::Call call = read_call(options);

  config::Config config = config::load(common.config_path);
  const config::App& app = config::select_app(config, options.app);
  call.path = api::checked_path(path, app.account.endpoints);
  call.timeout = timeout.value_or(config.http.timeout);
  const api::Destination destination(options.output.value_or("-"));

  host::Connections connections(config, common.log);
  const token::Credential credential = *platform::credential_of(config, app);
  const auto token = [&](const Secret& rejected) {
    return platform::get(connections, app, credential, {.rejected = rejected}).value;
  };
  const api::Caller caller{*credential.account, connections.http(), common.log.about(credential.name), token};
  const api::Reply reply = credential.naming_errors([&] { return api::perform(call, caller, destination); });
  if (reply.error) {
    api::Destination("-").write(reply.body);
    throw credential.named({Exit::failed, *reply.error});
  }
  destination.write(reply.body);
  return 0;
}

}  // namespace wxtoken::cli
