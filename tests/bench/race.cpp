#include "race.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <future>
#include <numeric>
#include <random>
#include <stdexcept>

#include "support/process.hpp"

namespace wxtoken::test {
namespace {

// Leaner than Process, whose set-up would be a good part of a one-millisecond command.
void spawn_and_wait(Strings command) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  int status = ::posix_spawn(&pid, argv.front(), &actions, nullptr, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (status == 0) ::waitpid(pid, &status, 0);
  if (status != 0) throw std::runtime_error("failed: " + join(command, " "));
}

}  // namespace

std::function<void()> commands(std::vector<Strings> sequence) {
  // The search through PATH is no part of any command's time.
  for (Strings& command : sequence) command.front() = run({"which", command.front()}).value();
  return [sequence = std::move(sequence)] { std::ranges::for_each(sequence, spawn_and_wait); };
}

std::function<void()> crowd(int lanes, int times, std::function<void()> run) {
  return [lanes, times, run = std::move(run)] {
    std::vector<std::future<void>> running(static_cast<std::size_t>(lanes));
    for (std::future<void>& lane : running) {
      lane = std::async(std::launch::async, [&] {
        for (int i = 0; i < times; ++i) run();
      });
    }
    for (std::future<void>& lane : running) lane.get();
  };
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void race(const std::string& title, int rounds, const std::vector<Contestant>& contestants) {
  std::vector<std::vector<double>> times(contestants.size());
  std::vector<std::size_t> order(contestants.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const std::size_t i : order) {
      contestants[i].prepare();
      const auto start = std::chrono::steady_clock::now();
      contestants[i].run();
      times[i].push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
  }
  std::printf("\n| %s (%d rounds) | ms | ratio |\n|---|--:|--:|\n", title.c_str(), rounds);
  for (std::size_t i = 0; i < contestants.size(); ++i) {
    std::printf("| %s | %.2f | %.2f |\n", contestants[i].name.c_str(), median(times[i]),
                median(times[i]) / median(times[0]));
  }
  std::fflush(stdout);
}

void weigh(const std::string& title, const Strings& command) {
  const Result result = run(concat({"time", "-f", "%M"}, command), {.timeout = 5min});
  if (result.status != 0) throw std::runtime_error("failed: " + result.err);
  std::printf("\nPeak memory of %s: %.1f MB\n", title.c_str(), std::stod(result.err) * 1024 / 1e6);
}

}  // namespace wxtoken::test
