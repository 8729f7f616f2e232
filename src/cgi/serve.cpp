#include "cgi/serve.hpp"

#include <poll.h>
#include <unistd.h>

#include <cstdlib>

#include "base/file.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "cgi/routes.hpp"
#include "config/load.hpp"

namespace wxtoken::cgi {
namespace {

constexpr Millis body_timeout = 10s;

// The server need not close stdin after the body. What is returned may be shorter than `size`.
std::string read_body(std::size_t size) {
  const LocalTime deadline = real_system().now() + body_timeout;
  std::string body(size, '\0');
  std::size_t have = 0;
  while (have < size && ready(STDIN_FILENO, POLLIN, deadline)) {
    const ssize_t got = ::read(STDIN_FILENO, &body[have], size - have);
    if (got <= 0) break;
    have += static_cast<std::size_t>(got);
  }
  body.resize(have);
  return body;
}

Input read_input() {
  const auto variable = [](const char* name) { return environment(name).value_or(""); };
  Input input{.method = variable("REQUEST_METHOD"),
              .path = variable("PATH_INFO"),
              .query = variable("QUERY_STRING"),
              .authorization = variable("HTTP_AUTHORIZATION"),
              .content_length = variable("CONTENT_LENGTH")};
  if (input.method.empty()) {
    throw Error(Exit::usage, "$REQUEST_METHOD is not set: `cgi` is for a web server to run, as wxtoken(1) describes");
  }
  input.body = read_body(body_size(input));
  return input;
}

// The client chooses these variables, so neither the config (`key_env`) nor a library (HTTP_PROXY) may read them.
void forget_request_headers() {
  std::vector<std::string> names;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with("HTTP_")) names.emplace_back(variable.substr(0, variable.find('=')));
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet
  for (const std::string& name : names) ::unsetenv(name.c_str());
}

void write_log_line(const Log& log, const Request& request, const Answer& answer) {
  constexpr std::size_t max_detail_bytes = 1000;  // so that the lines of several processes do not mix in a pipe
  const auto or_dash = [](std::string_view text) { return text.empty() ? "-" : text; };
  log.step("request", {{"client", or_dash(answer.client)},
                       {"route", or_dash(path_of(request.route))},
                       {"app", or_dash(answer.app)},
                       {"result", name_of(answer.result)},
                       {"fingerprint", or_dash(answer.fingerprint)},
                       {"detail", or_dash(abbreviate(answer.detail, max_detail_bytes))}});
}

}  // namespace

void serve(const std::string& config_path, const Log& log) {
  const Log request_log(log.trace(), /*verbose=*/true);
  const Request request = parse_request(read_input());
  forget_request_headers();

  Answer answer{.result = request.refusal.value_or(Result::ok)};
  try {
    if (!request.refusal) follow_route(request, config::load(config_path), log, answer);
  } catch (const std::exception& failure) {
    answer.result = Result::unavailable;
    answer.detail = as_error(failure).what();
  }
  write_log_line(request_log, request, answer);
  if (!write_all(STDOUT_FILENO, response_text(request, answer))) {
    throw Error(Exit::output, "cannot write the answer: " + errno_text());
  }
}

}  // namespace wxtoken::cgi
