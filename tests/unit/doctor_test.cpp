#include <doctest/doctest.h>
#include <unistd.h>

#include "doctor/timer.hpp"
#include "support/files.hpp"

namespace wxtoken::doctor {
namespace {

std::string user_in(const std::string& crontab, const std::string& owner = "") {
  return refresh_line(crontab, owner).value_or(Timer{.user = "no timer"}).user;
}

TEST_CASE("a crontab's line tells as whom refresh runs") {
  CHECK(user_in(test::read_file(test::source_path("etc/wxtoken.cron"))) == "wxtoken");
  CHECK(user_in("MAILTO=ops\n*\t*\t* * *\twww-data\t/usr/bin/wxtoken -c /srv/w.toml refresh>/dev/null") == "www-data");
  CHECK(user_in("@hourly root wxtoken refresh") == "root");
  CHECK(user_in("* * * * * wxtoken refresh shop", "ada") == "ada");
}

TEST_CASE("a comment, another command or a line without its user is not a timer") {
  for (const char* line :
       {"", "# * * * * * root wxtoken refresh", "* * * * * root wxtoken status # not refresh",
        "* * * * * wxtoken snap refresh", "* * * * * wxtoken refresh", "* * * * * root wxtoken refresh --dry-run"}) {
    CHECK(user_in(line) == "no timer");
  }
}

TEST_CASE("a file's owner, its group and others each have their own bits, and root has all") {
  struct stat file{};
  file.st_uid = 10;
  file.st_gid = 20;
  file.st_mode = 0461;

  CHECK(User{10, {20}}.may(R_OK, file));
  CHECK_FALSE(User{10, {20}}.may(R_OK | W_OK, file));
  CHECK(User{11, {30, 20}}.may(R_OK | W_OK, file));
  CHECK(User{11, {30}}.may(X_OK, file));
  CHECK_FALSE(User{11, {30}}.may(R_OK, file));
  CHECK(User{0, {}}.may(R_OK | W_OK, file));
}

TEST_CASE("a crontab's line tells whether refresh runs every minute") {
  CHECK(refresh_line("*/1 * * * * wxtoken refresh", "ada")->every_minute);
  CHECK_FALSE(refresh_line("* 3 * * * wxtoken refresh", "ada")->every_minute);
  CHECK_FALSE(refresh_line("@hourly wxtoken refresh", "ada")->every_minute);
}

}  // namespace
}  // namespace wxtoken::doctor
