#pragma once

#include <cerrno>
#include <optional>
#include <stdexcept>
#include <string>

namespace wxtoken {

// The process's exit status. Scripts rely on these numbers.
enum class Exit {
  ok = 0,
  failed = 1,        // `api` got an error body; `doctor` has a failed check
  usage = 64,        // bad command line, unknown app
  unavailable = 69,  // no token to give, or the store or the issuer is unavailable
  internal = 70,     // a bug, or no memory
  output = 74,       // the result could not be written
  busy = 75,         // the lock is taken
  lost = 76,         // the lock was lost, has expired, or is someone else's
  refused = 77,      // the issuer refuses these credentials or this host, or the quota is spent
  config = 78,       // bad config, Redis refuses our credentials, or a key holds foreign data
};

// Every expected failure. The message is one line: what failed, why, and what to do. It never holds a secret.
class Error : public std::runtime_error {
 public:
  Error(Exit code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] Exit code() const { return code_; }
  // The message for when nothing can make up for the failure.
  [[nodiscard]] virtual std::string final_word() const { return what(); }

 private:
  Exit code_;
};

// The shared store cannot be reached. This is the only failure that the local copy may cover for: a Redis that answers
// with a refusal has to be heard.
class Outage : public Error {
 public:
  explicit Outage(const std::string& message) : Error(Exit::unavailable, message) {}

  [[nodiscard]] std::string final_word() const override;
};

// Any exception, as it is reported at the end of a command.
Error as_error(const std::exception& failure);

// Runs a step that the outcome does not depend on, such as a hint or a clean-up that an expiry backs up.
// Returns whether it succeeded.
template <class Step>
bool best_effort(const Step& step) {
  try {
    step();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// The error of a step that has alternatives. An outage is passed on, because then the whole work moves elsewhere.
template <class Step>
std::optional<Error> error_from(const Step& step) {
  try {
    step();
    return std::nullopt;
  } catch (const Outage&) {
    throw;
  } catch (const Error& error) {
    return error;
  }
}

// What to do when no thread or process can be started.
constexpr const char* thread_limit_advice = "raise the limit on processes and threads (ulimit -u, or TasksMax)";

constexpr bool is_descriptor_limit(int number) { return number == EMFILE || number == ENFILE; }

// strerror, safe on any thread. For a limit on open files it also says which one to raise.
std::string errno_text(int number = errno);

}  // namespace wxtoken
