// Keeping the token in a file, on each host that wants it there.

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <set>
#include <thread>

#include "support/redis_scenario.hpp"

namespace wxtoken::test {
namespace {

struct stat status_of(const std::string& path) {
  struct stat status{};
  REQUIRE(::stat(path.c_str(), &status) == 0);
  return status;
}

// `cron` has the secret and no file. `web` has a file and no secret.
struct Fleet {
  explicit Fleet(IssuerRules rules = {}, const App& app = {}, const std::string& keys = "")
      : issuer(std::move(rules)),
        cron("cron", {redis.config(), issuer.app(app) + keys}),
        web("web", {redis.config(), issuer.app(without_secret(app)) + keys + publish()}) {}

  [[nodiscard]] std::string publish(const std::string& more = "") const {
    return "publish = [{ file = '" + file + "' }" + more + "]\n";
  }

  TempDir directory;
  std::string file = directory.path("shop");
  FakeIssuer issuer;
  RedisServer redis;
  Host cron;
  Host web;
};

// Reads a file over and over, as a consumer would, and asks the issuer about whatever it finds.
class Consumer {
 public:
  Consumer(std::string file, const FakeIssuer& issuer) : file_(std::move(file)), issuer_(issuer) {}
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer() { stop(); }

  void stop() {
    stopped_ = true;
    if (thread_.joinable()) thread_.join();
  }

  std::set<std::string> good;
  std::set<std::string> bad;  // "" for a missing or empty file

 private:
  void consume() {
    for (; !stopped_; let_pass(1ms)) {
      const std::string token = read_file(file_);
      // A pause between the two steps must not count against the file.
      if (issuer_.alive(token)) {
        good.insert(token);
      } else if (!good.contains(token) || read_file(file_) == token) {
        bad.insert(token);
      }
    }
  }

  std::string file_;
  const FakeIssuer& issuer_;
  std::atomic<bool> stopped_ = false;
  std::thread thread_{[this] { consume(); }};
};

TEST_CASE("a consumer of the file never sees a partial, missing or dead token, across renewals and an outage") {
  Fleet fleet({.token_length = 8000, .force_quota = 100, .force_interval = 0ms});
  const auto renew = [&] {
    REQUIRE(fleet.cron.run({"refresh", "--force"}) == exits(0));
    for (const Result& tick : fleet.web.run_many(2, {"refresh"})) CHECK(tick == succeeds_silently());
  };
  renew();
  Consumer consumer(fleet.file, fleet.issuer);

  for (int i = 0; i < 6; ++i) renew();
  fleet.redis.command({"SAVE"});
  fleet.redis.kill();
  for (int i = 0; i < 3; ++i) CHECK(fleet.web.run({"refresh"}) == fails(69, {"Redis"}));
  fleet.redis.restart();
  for (int i = 0; i < 2; ++i) renew();

  consumer.stop();
  CHECK(consumer.bad.empty());
  CHECK(consumer.good.size() >= 8);
  CHECK(read_file(fleet.file) == fleet.issuer.latest());
  CHECK(files_under(fleet.directory.path()) == Strings{fleet.file});
}

TEST_CASE_FIXTURE(Fleet, "the file has mode 0640 and its directory's group, and is replaced only when it changes") {
  // Only root can choose any group.
  const gid_t group = ::geteuid() == 0 ? 54321 : ::getegid();
  REQUIRE(::chown(directory.path().c_str(), ::geteuid(), group) == 0);
  const std::string token = cron.token();

  REQUIRE(run(concat({"sh", "-c", R"(umask 077; exec "$@")", "sh"}, web.command({"refresh"}))) == succeeds_silently());

  const struct stat first = status_of(file);
  CHECK(read_file(file) == token);
  CHECK((first.st_mode & 07777U) == 0640);
  CHECK(first.st_gid == group);
  CHECK(web.run({"refresh"}) == succeeds_silently());
  redis.kill();
  CHECK(web.run({"refresh"}) == exits(69));
  CHECK(status_of(file).st_ino == first.st_ino);
  CHECK(status_of(file).st_mtim.tv_nsec == first.st_mtim.tv_nsec);
}

TEST_CASE_FIXTURE(Fleet, "a deleted or changed file is put right without a fetch, also from the copy") {
  const std::string token = cron.token();
  REQUIRE(web.run({"refresh"}) == succeeds_silently());
  int status = 0;
  SUBCASE("Redis is up") {}
  SUBCASE("Redis is down") {
    redis.kill();
    status = 69;
  }

  std::filesystem::remove(file);
  CHECK(web.run({"refresh"}) == exits(status));
  CHECK(read_file(file) == token);
  write_file(file, "{ something else\n");
  CHECK(web.run({"refresh"}) == exits(status));
  CHECK(read_file(file) == token);
  CHECK(issuer.requests().size() == 1);
}

TEST_CASE("files take a format and a ticket, need no Redis, and follow a renewal by get at once") {
  FakeIssuer issuer;
  const Host host("web",
                  {issuer.app({.provider = "wechat-classic"}) + setting("overlap", "0s") +
                   "publish = [{ file = 'token.json', format = 'json' }, { file = 'jsapi', ticket = 'jsapi' }]"});

  REQUIRE(host.run({"refresh"}) == succeeds_silently());

  const std::string token = host.token();
  CHECK(Json(read_file(host.path("token.json"))).text("/access_token") == token);
  CHECK(read_file(host.path("jsapi")) == host.token({"--ticket", "jsapi"}));
  issuer.revoke(token);
  const std::string next = host.reject(token).value();
  CHECK(Json(read_file(host.path("token.json"))).text("/access_token") == next);
}

TEST_CASE("the file of a dead token is removed") {
  Fleet fleet({}, classic_app());
  const std::string token = fleet.cron.token();
  REQUIRE(fleet.web.run({"refresh"}) == succeeds_silently());
  fleet.issuer.revoke(token);
  fleet.issuer.fail(Call::token, wechat_error(45009));
  REQUIRE(fleet.cron.reject(token) == exits(77));

  CHECK(fleet.web.run({"refresh", "--dry-run"}).out == containing("would remove the dead token from the file"));
  CHECK(file_exists(fleet.file));
  CHECK(fleet.web.run({"refresh"}) == succeeds_silently());
  CHECK_FALSE(file_exists(fleet.file));
}

TEST_CASE("a host that is cut off for longer than the overlap probes its token, and keeps the file only if it works") {
  Fleet fleet({}, classic_app());
  const std::string token = fleet.cron.token();
  REQUIRE(fleet.web.run({"refresh"}) == succeeds_silently());
  fleet.redis.kill();
  const auto tick_after = [&](const std::string& time) {
    return run(concat({"faketime", "-f", time}, fleet.web.command({"refresh"})));
  };

  CHECK(tick_after("+10m") == exits(69));
  CHECK(read_file(fleet.file) == token);
  fleet.issuer.revoke(token);
  CHECK(tick_after("+20m") == exits(69));
  CHECK_FALSE(file_exists(fleet.file));
}

TEST_CASE("a tick stays for a token that ends before the next tick, and removes its file if no other comes") {
  Fleet fleet({.lifetime = 4s}, {.provider = "oauth2"});
  const std::string token = fleet.cron.token();
  const Process tick = fleet.web.start({"refresh"});
  wait_for("the file", [&] { return read_file(fleet.file) == token; });

  SUBCASE("it is renewed") {
    REQUIRE(fleet.cron.run({"refresh", "--force"}) == exits(0));
    CHECK(tick.wait() == succeeds_silently());
    CHECK(read_file(fleet.file) == fleet.issuer.latest());
  }
  SUBCASE("it ends") {
    CHECK(tick.wait() == succeeds_silently());
    CHECK_FALSE(file_exists(fleet.file));
  }
  SUBCASE("it ends while Redis is down") {
    fleet.redis.kill();
    CHECK(tick.wait() == fails(69, {"Redis"}));
    CHECK_FALSE(file_exists(fleet.file));
  }
}

TEST_CASE("a WeCom token, which has no successor before its end, is followed without the file going missing") {
  Fleet fleet({.lifetime = 4s}, {.provider = "wecom"}, "agent_id = 1\n");
  const std::string token = fleet.cron.token();
  const Process renewal = fleet.cron.start({"refresh"});
  const Process tick = fleet.web.start({"refresh"});
  wait_for("the file", [&] { return file_exists(fleet.file); });

  REQUIRE(eventually([&] { return read_file(fleet.file) != token; }));

  CHECK(read_file(fleet.file) == fleet.issuer.latest());
  CHECK(tick.wait() == succeeds_silently());
  CHECK(renewal.wait() == succeeds_silently());
}

TEST_CASE_FIXTURE(Fleet, "with no record and no copy to go by, the file stays until its token ends") {
  web.configure({redis.config(), fallback_config("fail"), issuer.app(without_secret()) + publish()});
  const std::string token = cron.token();
  REQUIRE(web.run({"refresh"}) == succeeds_silently());
  int status = 0;
  SUBCASE("Redis has lost it") { redis.command({"FLUSHALL"}); }
  SUBCASE("Redis is down") {
    redis.kill();
    status = 69;
  }

  CHECK(web.run({"refresh"}) == exits(status));
  CHECK(read_file(file) == token);
  CHECK(run(concat({"faketime", "-f", "+3h"}, web.command({"refresh"}))) == exits(status));
  CHECK_FALSE(file_exists(file));
}

TEST_CASE_FIXTURE(Fleet, "a file that cannot be written stops nothing else, and refresh, status and doctor name it") {
  const std::string broken = directory.path("missing/shop");
  web.configure({redis.config(),
                 issuer.app(without_secret()) + "publish = [{ file = '" + broken + "' }, { file = '" + file + "' }]"});
  const std::string token = cron.token();

  CHECK(web.run({"refresh"}) == fails(69, {"shop", broken, "create its directory"}));

  CHECK(read_file(file) == token);
  CHECK(web.run({"get"}) == prints(token));
  for (const Strings& args : {Strings{"status"}, Strings{"status", "--json"}, Strings{"doctor"}}) {
    const Result result = web.run(args);
    CHECK(result == exits(1));
    CHECK(result.out == containing(broken));
  }
  CHECK(web.run({"refresh", "--dry-run"}).out == containing("would not publish to the file " + broken));

  std::filesystem::create_directory(directory.path("missing"));
  CHECK(web.run({"refresh", "--dry-run"}).out == containing("would publish to the file " + broken));
  CHECK(web.run({"doctor"}).out == containing(broken + " can be written"));
  CHECK(files_under(directory.path()) == Strings{file});
  CHECK(web.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"status"}) == exits(0));
}

TEST_CASE_FIXTURE(Fleet, "a write removes what a killed writer has left, and nothing else") {
  const std::string abandoned = directory.path(".wxtoken-0123456789abcdef");
  const std::string under_way = directory.path(".wxtoken-fedcba9876543210");
  const std::string foreign = directory.path("notes");
  for (const std::string& path : {abandoned, under_way, foreign}) write_file(path, "text");
  output_of({"touch", "-d", "10 minutes ago", abandoned, foreign});

  for (const Host* host : {&cron, &web}) REQUIRE(host->run({"refresh"}) == succeeds_silently());

  CHECK_FALSE(file_exists(abandoned));
  for (const std::string& path : {under_way, foreign, file}) CHECK(file_exists(path));
}

TEST_CASE_FIXTURE(Fleet, "what is not a regular file is left alone") {
  static_cast<void>(cron.token());
  write_file(directory.path("precious"), "kept");
  SUBCASE("a symlink") { std::filesystem::create_symlink(directory.path("precious"), file); }
  SUBCASE("a directory") { std::filesystem::create_directory(file); }
  SUBCASE("a FIFO") { REQUIRE(::mkfifo(file.c_str(), 0600) == 0); }

  CHECK(web.run({"refresh"}) == fails(78, {file, "not a regular file"}));

  CHECK(read_file(directory.path("precious")) == "kept");
}

TEST_CASE_FIXTURE(Fleet, "a file that two apps claim gets neither token") {
  cron.configure(
      {redis.config(), issuer.app() + publish(), issuer.app({.name = "blog", .appid = "wxblog"}) + publish()});

  const Result tick = cron.run({"refresh"});

  CHECK(tick == exits(78));
  CHECK(tick.err == containing("also by `blog`"));
  CHECK(issuer.fetches() == 2);
  CHECK_FALSE(file_exists(file));
}

TEST_CASE("a file or a command is a config error where another host's renewal would kill its token within a tick") {
  const FakeIssuer issuer;
  RedisServer redis;
  for (const std::string entry : {"{ file = 'token' }", "{ command = ['true'] }"}) {
    const auto tick = [&](const std::string& store, const std::string& overlap) {
      const std::string app = issuer.app(classic_app()) + setting("overlap", overlap) + "publish = [" + entry + "]";
      return Host("web", {store, app}).run({"refresh"});
    };
    CHECK(tick(redis.config(), "119s") == fails(78, {"overlap", "dead token"}));
    CHECK(tick(redis.config(), "2m") == succeeds_silently());
    CHECK(tick("", "0s") == succeeds_silently());
  }
}

TEST_CASE("a faulty entry gets one line") {
  const FakeIssuer issuer;
  const std::vector<std::pair<std::string, std::string>> faults{{"{ format = 'raw' }", "is missing"},
                                                                {"{ file = 'a', command = ['b'] }", "keep one"},
                                                                {"{ file = 'a', key = 'b' }", "keep one"},
                                                                {"{ file = 'a', db = 1 }", "db"},
                                                                {"{ file = 'a', redis = 'php' }", "redis"},
                                                                {"{ file = 'a/' }", "slash"},
                                                                {"{ file = './wxtoken.toml' }", "overwrite"},
                                                                {"{ file = '{merchant}' }", "platform"},
                                                                {"{ command = [] }", "program"},
                                                                {"{ command = 'push shop' }", "list"},
                                                                {"{ command = ['push', 1] }", "quotes"},
                                                                {"{ key = 'a' }", "[redis]"},
                                                                {"{ key = 'a', redis = 'php' }", "publish_redis"}};
  for (const auto& [entry, word] : faults) {
    CHECK(Host("web", {issuer.app() + "publish = [" + entry + "]"}).run({"refresh"}) == fails(78, {word}));
  }
  CHECK(issuer.requests().empty());
}

TEST_CASE("the shipped tmpfiles and cron lines make /run/wxtoken for the user, and the service may write there") {
  const auto shipped = [](const std::string& name) { return read_file(source_path("etc/" + name)); };
  CHECK(shipped("systemd/tmpfiles.conf") == containing("\nd /run/wxtoken 2750 wxtoken wxtoken "));
  CHECK(shipped("wxtoken.cron") == containing("install -d -m 2750 -o wxtoken -g wxtoken /run/wxtoken\n"));
  CHECK(shipped("systemd/wxtoken-refresh.service") == containing("\nReadWritePaths=-/run/wxtoken\n"));
}

}  // namespace
}  // namespace wxtoken::test
