#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace wxtoken {

std::string Outage::final_word() const {
  const std::string message = what();
  const bool is_ours = message.ends_with(errno_text(EMFILE)) || message.ends_with(errno_text(ENFILE));
  return is_ours ? message : message + "; check Redis, or run `wxtoken doctor`";
}

Error as_error(const std::exception& failure) {
  if (const auto* error = dynamic_cast<const Error*>(&failure)) return {error->code(), error->final_word()};
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) {
    return {Exit::internal, "out of memory: raise this process's limit, or give it less input"};
  }
  const auto* system = dynamic_cast<const std::system_error*>(&failure);
  if (system != nullptr && system->code() == std::errc::resource_unavailable_try_again) {
    return {Exit::unavailable, std::string("cannot start a thread: ") + thread_limit_advice};
  }
  return {Exit::internal, failure.what()};
}

std::string errno_text(int number) {
  if (number == EMFILE) return "too many open files: raise this process's limit (ulimit -n, or LimitNOFILE)";
  if (number == ENFILE) return "too many open files: raise this host's limit (fs.file-max)";
  return std::generic_category().message(number);
}

}  // namespace wxtoken
