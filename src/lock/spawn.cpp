#include "lock/spawn.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/file.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace wxtoken::lock {
namespace {

constexpr int cannot_run = 126;
constexpr int not_found = 127;
constexpr std::string_view elf_magic = "\177ELF";
constexpr const char* shell_syntax = " \t\n|&;<>()$`*";

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool has_type(const std::string& path, mode_t type) {
  struct stat file{};
  return ::stat(path.c_str(), &file) == 0 && (file.st_mode & S_IFMT) == type;
}

bool is_executable(const std::string& path) { return ::access(path.c_str(), X_OK) == 0 && has_type(path, S_IFREG); }

std::string search_path() { return environment("PATH").value_or("/bin:/usr/bin"); }

// As a shell finds it. Failing that, a file of this name that cannot be run, or else "".
std::string find_program(const std::string& name) {
  if (name.empty() || contains(name, "/")) return name;
  std::string unusable;
  const std::string directories = replace_all(search_path(), ":", "/:") + "/";  // so that no entry is empty
  for (const std::string_view directory : split(directories, ':')) {
    std::string path = fmt::format("{}{}", directory == "/" ? "./" : directory, name);
    if (!exists(path)) continue;
    if (is_executable(path)) return path;
    if (unusable.empty()) unusable = std::move(path);
  }
  return unusable;
}

// As much of a file's first line as the kernel looks at. Empty for a pipe, whose data would be lost.
std::string first_line(const std::string& path) {
  if (!has_type(path, S_IFREG)) return "";
  const Fd file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::string head(256, '\0');
  head.resize(static_cast<std::size_t>(std::max<ssize_t>(::read(file.get(), head.data(), head.size()), 0)));
  return head.substr(0, head.find('\n'));
}

// Empty unless `line` is a #! line.
std::string interpreter_of(std::string_view line) {
  if (!line.starts_with("#!")) return "";
  line = trim(line.substr(2));
  return std::string(line.substr(0, line.find_first_of(" \t")));
}

// The marks of a Windows editor, on which a script would fail with a riddle, or run under the wrong shell.
std::optional<Spawned> editing_flaw(const std::string& path, std::string_view line) {
  const auto flaw = [&](int exit_code, std::string_view mark, std::string_view remedy) {
    return Spawned{0, exit_code, fmt::format("it has {}: remove that with `sed -i '{}' {}`", mark, remedy, path)};
  };
  if (!line.starts_with("#!") && without_bom(line).starts_with("#!")) {
    return flaw(cannot_run, "a byte order mark (BOM) before its #! line", R"(1s/^\xEF\xBB\xBF//)");
  }
  if (!line.starts_with("#!") || !line.ends_with('\r')) return std::nullopt;
  // Perl and `env -S` take a carriage return after an option for a space.
  const std::string interpreter = interpreter_of(line);
  const bool breaks = line.ends_with(interpreter + "\r") || interpreter.ends_with("sh") ||
                      (interpreter.ends_with("/env") && !contains(line, " -S"));
  if (!breaks) return std::nullopt;
  return flaw(not_found, "a Windows line ending (CRLF) in its #! line", R"(s/\r$//)");
}

bool is_assignment(const std::string& word) { return word.find('=') < word.find_first_of("/ "); }

std::string why_not_found(const std::string& word) {
  constexpr std::array builtins{"cd", "source", ".", "export", "exec", "eval", "set", "umask", "ulimit", "exit", ":"};
  if (word.empty()) return "its name is empty: check the variable that should hold it";
  if (word.find_first_of(shell_syntax) != std::string::npos) {
    return "there is no such file, and no shell reads the command: for a line of shell, write `-- sh -c '...'`";
  }
  if (is_assignment(word)) return "only a shell sets variables that way: write `-- env NAME=value CMD`";
  if (std::ranges::count(builtins, word) > 0) return "it is a command of the shell: write `-- sh -c '...'`";
  if (word.starts_with('~')) return "only a shell expands ~: give the full path";
  if (word.starts_with('-')) return "it looks like an option, and those of wxtoken come before --";
  if (has_type(word, S_IFREG)) return fmt::format("it is not found on PATH: for the file here, write ./{}", word);
  if (!contains(word, "/")) return fmt::format("it is not found on PATH ({}): give its full path", search_path());
  struct stat link{};
  if (::lstat(word.c_str(), &link) == 0) return "it is a symlink to a file that does not exist";
  return word.starts_with('/') ? "there is no such file" : "there is no such file below the current directory";
}

std::string why_denied(const std::string& path, const std::string& interpreter) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return "permission denied: this user may not enter a directory on its path";
  if (S_ISDIR(file.st_mode)) return "it is a directory";
  if ((file.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) == 0) {
    return fmt::format("it has no execute permission: run `chmod +x {}`", path);
  }
  if (is_executable(path) && !interpreter.empty()) {
    return fmt::format("its #! line names the interpreter {}, which is not executable", interpreter);
  }
  return "permission denied: this user may not execute it, or its file system is mounted noexec";
}

std::string explain(int error, const std::string& word, const std::string& path, const std::string& interpreter) {
  if (error == EACCES) return why_denied(path, interpreter);
  if (error == ENOEXEC) return "it is neither a script in UTF-8 nor a program for this kind of machine";
  if (error != ENOENT) return errno_text(error);
  if (!exists(path)) return why_not_found(word);
  if (interpreter.empty()) return "the loader that it needs is missing: it was built for another system";
  return fmt::format("its #! line names the interpreter {}, which is not found: install it, or correct the line",
                     interpreter);
}

std::vector<char*> environment_with(std::vector<std::string>& variables) {
  std::vector<char*> entries;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const auto replaces = [entry = std::string_view(*inherited)](std::string_view variable) {
      return entry.starts_with(variable.substr(0, variable.find('=') + 1));
    };
    if (std::ranges::none_of(variables, replaces)) entries.push_back(*inherited);
  }
  for (std::string& variable : variables) entries.push_back(variable.data());
  entries.push_back(nullptr);
  return entries;
}

// Returns 0 or an errno.
int start(pid_t& pid, const std::string& path, std::vector<std::string>& words, const std::vector<char*>& variables) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  sigset_t none{};
  sigset_t all{};
  std::memset(&all, 0xff, sizeof all);  // sigfillset leaves out glibc's own two, which the job would then ignore
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = ::posix_spawn(&pid, path.c_str(), nullptr, &attributes, arguments.data(), variables.data());
  ::posix_spawnattr_destroy(&attributes);
  return error;
}

Spawned try_spawn(std::vector<std::string> command, std::vector<std::string> variables) {
  const std::string word = command.front();
  const std::string path = find_program(word);
  const std::string line = first_line(path);
  if (auto flaw = editing_flaw(path, line)) return *flaw;

  const std::vector<char*> entries = environment_with(variables);
  pid_t pid = 0;
  int error = start(pid, path, command, entries);
  // A text file without a #! line is for sh, as under flock.
  if (error == ENOEXEC && line.find('\0') == std::string::npos) {
    command.front() = path;
    command.insert(command.begin(), "/bin/sh");
    error = start(pid, "/bin/sh", command, entries);
  }
  if (error == 0) return {.pid = pid};
  return {0, error == ENOENT ? not_found : cannot_run, explain(error, word, path, interpreter_of(line))};
}

}  // namespace

Spawned spawn(std::vector<std::string> command, std::vector<std::string> variables) {
  const std::string word = command.front();
  Spawned spawned = try_spawn(std::move(command), std::move(variables));
  if (spawned.pid == 0) spawned.problem = fmt::format("cannot run `{}`: {}", program_label(word), spawned.problem);
  return spawned;
}

std::string program_label(const std::string& word) {
  const auto cut = is_assignment(word) ? word.find('=') : word.find_first_of(shell_syntax);
  const bool is_whole = cut == std::string::npos || exists(find_program(word));
  return abbreviate(is_whole ? word : word.substr(0, cut + 1) + "...", 200);
}

bool can_be_run(const std::string& word) { return is_executable(find_program(word)); }

bool is_program(const std::string& path) {
  const std::string line = first_line(path);
  return line.starts_with("#!") || line.starts_with(elf_magic);
}

}  // namespace wxtoken::lock
