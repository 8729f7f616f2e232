#pragma once

#include <sys/stat.h>

#include "doctor/doctor.hpp"

namespace wxtoken::doctor {

// Whether anything runs `refresh`, and whether the user that it runs as can reach the files.
Checks check_timer(const config::Config& config);

struct Timer {
  std::string name;
  std::string user;
  bool every_minute = true;
};

// How this crontab runs `wxtoken refresh`, if it does. `owner` is empty for a system crontab, whose lines name the
// user.
std::optional<Timer> refresh_line(std::string_view crontab, const std::string& owner);

struct User {
  uid_t id = 0;
  std::vector<gid_t> groups;

  // Whether the file's mode grants all of `access`, which is made of R_OK, W_OK and X_OK. ACLs are not seen.
  [[nodiscard]] bool may(unsigned access, const struct stat& file) const;
};

}  // namespace wxtoken::doctor
