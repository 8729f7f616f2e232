#include "lock/process_tree.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>

#include "base/file.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace wxtoken::lock {
namespace {

// For killed processes to vanish. One that is stuck in the kernel, or that we may not signal, never does.
constexpr Millis time_to_die = 2s;

bool has_child(idtype_t kind, pid_t id) {
  siginfo_t unused{};
  return ::waitid(kind, static_cast<id_t>(id), &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// /proc/PID/stat is "PID (NAME) STATE PARENT GROUP SESSION ...", where NAME may hold any character.
std::optional<Process> read_process(const std::string& pid) {
  std::string stat;
  best_effort([&] { stat = read_file("/proc/" + pid + "/stat", 4096, Exit::internal); });
  const auto open = stat.find('(');
  const auto close = stat.rfind(')');
  if (close == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(stat).substr(close + 1), ' ');
  constexpr std::size_t threads = 17;
  if (fields.size() <= threads) return std::nullopt;
  const auto id = [](std::string_view text) { return static_cast<pid_t>(parse_integer(text).value_or(0)); };
  return Process{.pid = id(pid),
                 .parent = id(fields[1]),
                 .group = id(fields[2]),
                 .session = id(fields[3]),
                 .zombie = fields[0] == "Z" && fields[threads] == "1",
                 .name = stat.substr(open + 1, close - open - 1)};
}

// In the /proc of another PID namespace, the same numbers mean other processes.
bool proc_is_ours() {
  std::array<char, 32> self{};
  return ::readlink("/proc/self", self.data(), self.size() - 1) > 0 && parse_integer(self.data()) == ::getpid();
}

std::multimap<pid_t, Process> processes_by_parent() {
  std::multimap<pid_t, Process> processes;
  if (!proc_is_ours()) return processes;
  for (const std::string& name : list_directory("/proc").value_or(std::vector<std::string>{})) {
    if (auto process = parse_integer(name) ? read_process(name) : std::nullopt) {
      processes.emplace(process->parent, *process);
    }
  }
  return processes;
}

// Our descendants, without those that `skips` and all below them.
std::vector<Process> descendants(const std::function<bool(const Process&)>& skips) {
  std::multimap<pid_t, Process> rest = processes_by_parent();
  std::vector<Process> found;
  const auto add_children_of = [&](pid_t parent) {
    while (auto child = rest.extract(parent)) {
      if (!skips(child.mapped())) found.push_back(std::move(child.mapped()));
    }
  };
  add_children_of(::getpid());
  for (std::size_t next = 0; next < found.size();) add_children_of(found[next++].pid);
  return found;
}

}  // namespace

std::string describe(const std::vector<Process>& processes) {
  constexpr std::size_t max_named = 5;
  std::vector<std::string> names;
  for (const Process& process : processes) {
    if (!process.zombie) names.push_back(fmt::format("{} (pid {})", process.name, process.pid));
  }
  if (names.empty()) return "a process that /proc does not show";
  if (names.size() <= max_named) return join(names, ", ");
  const std::size_t more = names.size() - max_named;
  names.resize(max_named);
  return fmt::format("{} and {} more", join(names, ", "), more);
}

std::string unstoppable(const std::vector<Process>& processes) {
  return fmt::format("could not stop {}, which is another user's or stuck in the kernel: end it before the next run",
                     describe(processes));
}

ProcessTree::ProcessTree() {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (has_child(P_ALL, 0)) strangers_ = list();
}

bool ProcessTree::empty() const { return strangers_.empty() ? !has_child(P_ALL, 0) : list().empty(); }

std::vector<Process> ProcessTree::list() const {
  return descendants([&](const Process& one) { return std::ranges::count(strangers_, one.pid, &Process::pid) > 0; });
}

void ProcessTree::forward(int signal, Group group) const {
  const auto processes = descendants([](const Process& one) { return one.name == watchdog_name; });
  send(signal, processes, group);
  if (signal != SIGWINCH) send(SIGCONT, processes, group);  // a stopped process could not act on it
}

bool ProcessTree::stop(LocalTime kill_at, const std::function<void()>& pause) const {
  const std::vector<Process> processes = list();
  for (const int signal : {SIGTERM, SIGCONT}) send(signal, processes, Group::included);

  const LocalTime give_up_at = std::max(kill_at, real_system().now()) + time_to_die;
  for (; !empty(); pause()) {
    if (real_system().now() >= give_up_at) return false;
    // Again and again, because a process can fork between the listing and its death.
    if (real_system().now() >= kill_at) send(SIGKILL, list(), Group::included);
  }
  return true;
}

void ProcessTree::send(int signal, const std::vector<Process>& processes, Group group) const {
  // Once we have no child in the group, its number may be someone else's.
  const bool group_has_it =
      group == Group::has_it_already || (group_ > 0 && has_child(P_PGID, group_) && ::kill(-group_, signal) == 0);
  for (const Process& process : processes) {
    if (!group_has_it || process.group != group_) ::kill(process.pid, signal);
  }
}

}  // namespace wxtoken::lock
