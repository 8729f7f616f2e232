#include "doctor/timer.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

constexpr std::string_view system_config = "/etc/wxtoken/wxtoken.toml";

bool exists(const char* path) { return ::access(path, F_OK) == 0; }
bool has_systemd() { return exists("/run/systemd/system"); }

std::optional<Timer> timer_in(const std::string& crontab, const std::string& owner) {
  std::optional<Timer> timer;
  best_effort([&] { timer = refresh_line(read_file(crontab, std::size_t{1024} * 1024, Exit::config), owner); });
  if (timer) timer->name = crontab;
  return timer;
}

std::optional<Timer> find_timer() {
  if (has_systemd() && exists("/etc/systemd/system/timers.target.wants/wxtoken-refresh.timer")) {
    return Timer{"wxtoken-refresh.timer", "wxtoken"};
  }
  for (const std::string directory : {"/etc/cron.d/", "/var/spool/cron/crontabs/", "/var/spool/cron/"}) {
    const bool is_system = directory.starts_with("/etc");
    for (const std::string& name : list_directory(directory).value_or(std::vector<std::string>{})) {
      if (is_system && name.find_first_of(".~") != std::string::npos) continue;  // as Debian's cron does
      if (auto timer = timer_in(directory + name, is_system ? "" : name)) return timer;
    }
  }
  return timer_in("/etc/crontab", "");
}

std::optional<User> find_user(const std::string& name) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  int count = 0;
  ::getgrouplist(name.c_str(), entry.pw_gid, nullptr, &count);
  User user{entry.pw_uid, std::vector<gid_t>(static_cast<std::size_t>(count), entry.pw_gid)};
  ::getgrouplist(name.c_str(), entry.pw_gid, user.groups.data(), &count);
  return user;
}

// The first directory on the way that keeps the user out, or else the file itself if it does.
std::optional<std::string> obstacle(const User& user, const std::string& path, unsigned access) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    std::string step = path.substr(0, end);
    struct stat file{};
    if (::stat(step.c_str(), &file) == 0 && !user.may(step == path ? access : X_OK, file)) return step;
  }
  return std::nullopt;
}

// Root runs `doctor`, and can read a secret that the timer cannot.
void check_access(const config::Config& config, const Timer& timer, Checks& checks) {
  const std::optional<User> user = find_user(timer.user);
  if (!user) {
    checks.push_back(
        {failed, "timer", fmt::format("there is no user {0}: run `useradd --system --user-group {0}`", timer.user)});
    return;
  }
  const auto require = [&](const std::string& path, unsigned access, Check::Result result, const std::string& command) {
    const auto closed = obstacle(*user, path, access);
    if (!closed) return;
    const std::string fix =
        closed == path ? fmt::format("run `{}`", command) : "move it, or let that user into " + *closed;
    checks.push_back({result, "timer", fmt::format("its user {} has no access to {}: {}", timer.user, path, fix)});
  };
  require(config.state_dir, R_OK | W_OK | X_OK, config.redis ? warning : failed,
          fmt::format("install -d -m 2770 -o {} -g wxtoken {}", timer.user, config.state_dir));
  std::map<std::string, bool> files = files_with_secrets(config);
  files[config.file] = true;
  for (const config::App& app : config.apps) files[app.file] = true;
  for (const auto& [file, for_all] : files) {
    require(file, R_OK, failed,
            for_all ? fmt::format("chgrp wxtoken {0} && chmod 640 {0}", file)
                    : fmt::format("chown {} {}", timer.user, file));
  }
}

}  // namespace

bool User::may(unsigned access, const struct stat& file) const {
  if (id == 0) return true;
  if (file.st_uid == id) return (file.st_mode >> 6 & access) == access;
  if (std::ranges::count(groups, file.st_gid) > 0) return (file.st_mode >> 3 & access) == access;
  return (file.st_mode & access) == access;
}

std::optional<Timer> refresh_line(std::string_view crontab, const std::string& owner) {
  const std::string text = replace_all(crontab, "\t", " ");
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> words = split(line.substr(0, line.find('#')), ' ');
    const std::ptrdiff_t time_fields = trim(line).starts_with('@') ? 1 : 5;
    const std::ptrdiff_t fields = time_fields + (owner.empty() ? 1 : 0);
    if (std::ssize(words) <= fields) continue;
    const auto program = std::find_if(words.begin() + fields, words.end(),
                                      [](std::string_view word) { return word.ends_with("wxtoken"); });
    const auto is_refresh = [](std::string_view word) {
      return word.substr(0, word.find_first_of(";>'\"")) == "refresh";
    };
    if (std::none_of(program, words.end(), is_refresh) || contains(line, "--dry-run")) continue;
    const auto is_every = [](std::string_view field) { return field == "*" || field == "*/1"; };
    return Timer{.user = owner.empty() ? std::string(words.begin()[time_fields]) : owner,
                 .every_minute = std::all_of(words.begin(), words.begin() + time_fields, is_every)};
  }
  return std::nullopt;
}

Checks check_timer(const config::Config& config) {
  const std::optional<Timer> timer = find_timer();
  if (!timer) {
    std::string fix = "add `* * * * * wxtoken refresh` to a crontab";
    if (config.file == system_config) {
      fix = has_systemd() ? "run `systemctl enable --now wxtoken-refresh.timer`"
                          : "copy the example wxtoken.cron (see FILES in wxtoken(1)) to /etc/cron.d/wxtoken";
    }
    return {{warning, "timer", "none that this user can see runs `wxtoken refresh`: " + fix}};
  }
  Checks checks{{ok, "timer", fmt::format("{} runs `wxtoken refresh` as {}", timer->name, timer->user)}};
  if (!timer->every_minute) {
    checks.push_back({warning, "timer", "it does not run every minute, so a token can lapse: use `* * * * *`"});
  }
  // Any other config need not be the timer's.
  if (config.file == system_config) check_access(config, *timer, checks);
  return checks;
}

}  // namespace wxtoken::doctor
