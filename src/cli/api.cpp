#include "cli/api.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "api/call.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "ops/subject.hpp"

namespace wxtoken::cli {
namespace {

// Read whole beforehand, so that a second sending has the same body.
std::string contents_of(const std::string& source) {
  return source == "-" ? read_all(STDIN_FILENO, "stdin", api::max_api_bytes, Exit::usage)
                       : read_file(source, api::max_api_bytes, Exit::usage);
}

net::FormPart form_part(const std::string& argument) {
  const auto equals = argument.find('=');
  if (equals == 0 || equals == std::string::npos) throw Error(Exit::usage, "-F needs NAME=@FILE or NAME=VALUE");
  const std::string name = argument.substr(0, equals);
  const std::string value = argument.substr(equals + 1);
  if (!value.starts_with('@')) return {name, value};
  const std::string path = value.substr(1);
  return {name, contents_of(path), path.substr(path.rfind('/') + 1)};
}

bool names_a_descriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

// Opened before the call, which may not be repeatable, and changed only after it has succeeded.
class Destination {
 public:
  explicit Destination(std::string path) : path_(std::move(path)) {
    if (path_ == "-") {
      if ((::fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY)
        throw Error(Exit::output, "stdout is closed: give -o FILE");
      return;
    }
    struct stat existing{};
    if (::lstat(path_.c_str(), &existing) != 0) {
      pending_.emplace(path_, 0666, Exit::output);
    } else if (::stat(path_.c_str(), &existing) == 0 && S_ISREG(existing.st_mode) && !names_a_descriptor(path_)) {
      // A rename would replace a link itself.
      const std::unique_ptr<char, void (*)(void*)> target{::realpath(path_.c_str(), nullptr), std::free};
      if (!target) fail();
      pending_.emplace(target.get(), existing.st_mode & 0777, Exit::output);
    } else {
      stream_ = Fd{::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)};
      if (!stream_) fail();
    }
  }

  void write(std::string_view body) {
    if (pending_) {
      pending_->write(body);
      pending_->sync();
      pending_->commit();
    } else if (stream_) {
      if (!write_all(stream_.get(), body)) fail();
    } else {
      print(body);
    }
  }

 private:
  [[noreturn]] void fail() const { throw Error(Exit::output, fmt::format("cannot write {}: {}", path_, errno_text())); }

  std::string path_;
  std::optional<PendingFile> pending_;
  Fd stream_;
};

}  // namespace

void declare(Declare add, ApiOptions& options) {
  add.word("PATH", "", options.path, "Below the app's endpoint, with any query");
  add.word("--app", "APP", options.app, "Default: the only app, or default_app");
  auto data = add.word("-d,--data", "DATA", options.data, "POST this JSON; @FILE reads a file, and @- stdin");
  add.words("-F,--form", "NAME=@FILE", options.form, "Upload a file, or send NAME=VALUE; may be repeated")
      .excludes(data);
  add.word("-o,--output", "FILE", options.output, "Write the body here, on success only");
  add.duration("--timeout", options.timeout, "For the call; default: http.timeout");
}

int run(const ApiOptions& options, const Common& common) {
  if (options.timeout == 0ms) throw Error(Exit::usage, "--timeout must be more than zero");
  if (options.output == "") throw Error(Exit::usage, "-o needs a file");
  api::ApiCall call{.path = api::api_path(options.path.value_or("")), .body = options.data, .timeout = options.timeout};
  if (options.data && options.data->starts_with('@')) call.body = without_bom(contents_of(options.data->substr(1)));
  for (const std::string& argument : options.form) call.parts.push_back(form_part(argument));

  config::Config config = config::load(common.config_path);
  const config::App& app = config::select_app(config, options.app);
  Destination destination(options.output.value_or("-"));
  ops::Session session(config, common.log);
  const ops::Subject subject = ops::subject_of(config, app);
  const api::ApiReply reply =
      subject.labelling_errors([&] { return api::call_api(session, subject, std::move(call)); });
  if (reply.error) {
    print(reply.body);
    throw subject.labelled({Exit::failed, *reply.error});
  }
  destination.write(reply.body);
  return 0;
}

}  // namespace wxtoken::cli
