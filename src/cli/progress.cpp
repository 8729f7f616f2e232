#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>

#include "base/file.hpp"
#include "base/system.hpp"
#include "cli/output.hpp"

namespace wxtoken::cli {

Progress::Progress(bool wanted) {
  if (!wanted || !is_terminal(STDERR_FILENO)) return;
  try {
    painter_ = std::jthread([this](const std::stop_token& stop) { keep_drawing(stop); });
  } catch (const std::system_error&) {
    return;  // at a limit on threads, the work matters more than this line
  }
}

void Progress::count(std::size_t done, std::size_t total) {
  const std::scoped_lock lock(mutex_);
  done_ = done;
  total_ = total;
}

std::unique_lock<std::mutex> Progress::step_aside() {
  std::unique_lock lock(mutex_);
  erase();
  return lock;
}

void Progress::keep_drawing(const std::stop_token& stop) {
  constexpr Millis interval = 500ms;
  const LocalTime started = real_system().now();
  std::condition_variable_any alarm;
  std::unique_lock lock(mutex_);
  while (!alarm.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    const std::string apps = total_ == 0 ? "" : fmt::format("{}/{} apps, ", done_, total_);
    const std::int64_t seconds = whole_seconds(real_system().now() - started);
    shown_ = write_all(STDERR_FILENO, fmt::format("\rrefreshing: {}{}s\x1b[K", apps, seconds));
  }
  erase();
}

void Progress::erase() {
  if (std::exchange(shown_, false)) write_all(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace wxtoken::cli
