// Starts a job's command, or says why it cannot start.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace wxtoken::lock {

struct Spawned {
  pid_t pid = 0;        // 0 if it could not start
  int exit_code = 0;    // then 126 or 127, as under a shell
  std::string problem;  // and why
};

// Starts `command` without a shell, as the leader of a new process group, with default signal handling, and with
// `variables` ("NAME=value") laid over our environment.
Spawned spawn(std::vector<std::string> command, std::vector<std::string> variables);

// A command's first word as others may see it. A shell line or NAME=value in its place is cut, as it may hold a secret.
std::string program_label(const std::string& word);

// Whether `spawn` would find a file for this first word, which this user may run.
bool can_be_run(const std::string& word);

// Whether `path` is a file that starts like a script or a binary.
bool is_program(const std::string& path);

}  // namespace wxtoken::lock
