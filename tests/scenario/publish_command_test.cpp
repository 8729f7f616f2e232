// Handing each new token to a command.

#include <algorithm>
#include <filesystem>

#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

// Appends its input and a newline to the file `log`.
constexpr const char* logs = "{ cat; echo; } >>log";

struct Site {
  // An entry that runs `script` in the directory.
  [[nodiscard]] std::string entry(const std::string& script, const std::string& more = "") const {
    return "{ command = ['sh', '-c', '''cd \"$0\"; " + script + " ''', '" + directory.path() + "']" + more + " }";
  }
  [[nodiscard]] std::string app(const std::string& entries, const App& which = {}) const {
    return issuer.app(which) + "publish = [" + entries + "]\n";
  }
  void publish(const std::string& entries) const { host.configure({redis.config(), app(entries)}); }

  [[nodiscard]] std::string text(const std::string& name) const { return read_file(directory.path(name)); }
  [[nodiscard]] Strings log() const { return lines(text("log")); }
  void touch(const std::string& name) const { write_file(directory.path(name), ""); }

  TempDir directory;
  FakeIssuer issuer{{.force_interval = 0ms}};
  RedisServer redis;
  Host host{"cron", {}};
};

// Logs its input, and goes on once the file `go` exists or the test is over.
std::string waits() { return std::string(logs) + R"(; until [ -e go ] || [ ! -e "$0" ]; do sleep 0.05; done)"; }

// On a busy machine its number is soon another process's.
bool is_gone(const std::string& pid) {
  return !read_file("/proc/" + pid + "/cmdline").starts_with(std::string("sleep") + '\0' + "300");
}

TEST_CASE_FIXTURE(Site, "a command gets each new value once, on stdin, with the app and the expiry") {
  publish(entry(R"(echo "$WXTOKEN_APP $WXTOKEN_EXPIRES_AT" >variables; )" + std::string(logs)) +
          ", { key = 'end', format = 'expires-at' }");

  for (int i = 0; i < 2; ++i) CHECK(host.run({"refresh"}) == succeeds_silently());
  const std::string first = issuer.latest();
  CHECK(log() == Strings{first});
  CHECK(text("variables") == "shop " + redis.command({"GET", "end"}) + "\n");

  CHECK(host.run({"refresh", "--force"}) == exits(0));
  CHECK(log() == Strings{first, issuer.latest()});
  CHECK(host.run({"refresh", "--now"}) == succeeds_silently());
  redis.kill();
  CHECK(host.run({"refresh"}) == exits(69));
  CHECK(log().size() == 2);
}

TEST_CASE_FIXTURE(Site, "a command's arguments reach it as they are written, and it takes a format and a ticket") {
  write_file(host.path("bin/push"), "#!/bin/sh\n{ printf '<%s>' \"$@\"; cat; } >" + directory.path("got"));
  std::filesystem::permissions(host.path("bin/push"), std::filesystem::perms::owner_all);
  publish(R"({ command = ['bin/push', ' $HOME; * ', '', "“a”\n"], ticket = 'jsapi', format = 'json-string' })");

  REQUIRE(host.run({"refresh"}) == succeeds_silently());

  CHECK(text("got") == "< $HOME; * ><><“a”\n>\"" + host.token({"--ticket", "jsapi"}) + "\"");
}

TEST_CASE_FIXTURE(Site, "each host runs its own command, without the secret, and from the copy while Redis is down") {
  publish(entry(logs));
  const Host web("web", {redis.config(), app(entry(logs), without_secret())});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  const std::string token = web.token();
  redis.kill();

  CHECK(web.run({"refresh"}) == fails(69, {"Redis"}));

  CHECK(log() == Strings{token, token});
}

TEST_CASE_FIXTURE(Site, "get, a dry run and doctor run no command") {
  publish(entry(logs));

  const std::string token = host.token();
  CHECK(host.run({"refresh", "--dry-run"}).out == containing("shop: would run the command `sh`"));
  CHECK(host.run({"doctor"}).out == containing("the command `sh`"));
  CHECK(log().empty());

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(log() == Strings{token});
  CHECK(host.run({"refresh", "--dry-run"}).out != containing("command"));
}

TEST_CASE_FIXTURE(Site, "a failed command is named by refresh and status, and the next tick tries again") {
  publish(entry(std::string(logs) + "; [ -e go ] || { echo 'no route to the partner' >&2; exit 3; }") +
          ", { key = 'k' }");
  const Strings words{"shop", "the command `sh`", "status 3", "no route to the partner"};

  CHECK(host.run({"refresh"}) == fails(69, words));
  CHECK(redis.command({"GET", "k"}) == issuer.latest());
  const Result status = host.run({"status"});
  CHECK(status == exits(1));
  CHECK(status.out == containing("status 3"));
  CHECK(host.run({"doctor"}).out == containing("status 3"));
  CHECK(host.run({"refresh", "--dry-run"}).out == containing("would try again: the command `sh`"));
  CHECK(host.run({"refresh", "--force"}) == fails(69, concat(words, {"was replaced"})));

  touch("go");
  for (int i = 0; i < 2; ++i) CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(log().size() == 3);
  CHECK(host.run({"status"}) == exits(0));
}

TEST_CASE_FIXTURE(Site, "a command that cannot start is named, without its arguments") {
  publish("{ command = ['/nonexistent/push', 'hunter2'] }");

  const Result doctor = host.run({"doctor"});
  const Result tick = host.run({"refresh"});

  CHECK(doctor == exits(1));
  CHECK(doctor.out == containing("/nonexistent/push"));
  CHECK(tick == fails(69, {"/nonexistent/push", "no such file"}));
  CHECK(doctor.out + tick.err != containing("hunter2"));
}

TEST_CASE_FIXTURE(Site, "doctor does not take a directory for a command") {
  publish("{ command = ['/usr/bin'] }");

  const Result doctor = host.run({"doctor"});

  CHECK(doctor == exits(1));
  CHECK(doctor.out == containing("/usr/bin"));
}

TEST_CASE_FIXTURE(Site, "what a command prints puts neither the token nor a secret into a message") {
  const RunOptions options{.env = {{"PASSWORD", "hunter2"}}};
  for (const std::string script : {"tee /dev/stderr", "base64 -w0 >&2", "cut -c20-30 >&2", "sed 's/./& /g' >&2",
                                   "env | grep PASSWORD >&2", R"(printf '\033[2J' >&2)"}) {
    publish(entry(script + "; exit 1"));
    const Result tick = host.run({"refresh"}, options);
    const std::string said = tick.err + host.run({"status"}).out;
    const std::string token = issuer.latest();

    CHECK(tick == fails(69, {"status 1"}));
    const std::string encoded = output_of({"base64"}, {.input = token}).substr(0, 12);
    const std::string spaced{token[20], ' ', token[21], ' ', token[22], ' ', token[23]};
    for (const std::string& part : Strings{token.substr(20, 8), encoded, spaced, "hunter2", "\033"}) {
      CHECK(said != containing(part));
    }
  }
}

TEST_CASE_FIXTURE(Site, "two ticks at once run a command once") {
  publish(entry(waits()));
  static_cast<void>(host.token());
  const Process first = host.start({"refresh"});
  const Process second = host.start({"refresh"});

  REQUIRE(eventually([&] { return !log().empty() && !(first.running() && second.running()); }));
  touch("go");

  CHECK(first.wait() == succeeds_silently());
  CHECK(second.wait() == succeeds_silently());
  CHECK(log().size() == 1);
}

TEST_CASE_FIXTURE(Site, "a newer value waits for the run of the older one, and holds up no get") {
  publish(entry(waits() + "; echo end >>log") + ", { key = 'k' }");
  const Process tick = host.start({"refresh"});
  wait_for("the command", [&] { return !log().empty(); });
  const std::string first = issuer.latest();

  const Process force = host.start({"refresh", "--force"});
  REQUIRE(eventually([&] { return issuer.latest() != first && redis.command({"GET", "k"}) == issuer.latest(); }));
  CHECK(host.run({"get"}) == prints(issuer.latest()));
  touch("go");

  CHECK(tick.wait() == succeeds_silently());
  CHECK(force.wait() == exits(0));
  CHECK(log() == Strings{first, "end", issuer.latest(), "end"});
}

TEST_CASE_FIXTURE(Site, "a run counts although its tick was killed") {
  publish(entry(waits()));
  const Process tick = host.start({"refresh"});
  wait_for("the command", [&] { return !log().empty(); });

  tick.kill();
  touch("go");

  const auto is_noted = [&](const std::string& path) { return contains(read_file(path), "delivered"); };
  CHECK(eventually([&] { return std::ranges::any_of(files_under(host.state_dir()), is_noted); }));
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(log().size() == 1);
}

TEST_CASE_FIXTURE(Site, "with {merchant}, a file and a command serve each merchant, and a slow command delays none") {
  FakePlatform wechat(issuer);
  const std::string each =
      "{ command = ['sh', '-c', 'echo $1 $WXTOKEN_APP $(cat) >>$0', '" + directory.path("each") + "', '{merchant}'] }";
  host.configure(
      {redis.config(), wechat.app() + "publish = [" + entry(waits()) + ", " + each + ", { file = 'of-{merchant}' }]"});
  push(host, wechat.new_ticket());
  wechat.enrol("wxa");

  const Process tick = host.start({"refresh"});

  REQUIRE(eventually([&] { return !text("each").empty() && !log().empty(); }, 20s));
  touch("go");
  CHECK(tick.wait() == succeeds_silently());
  const std::string token = host.token({"platform/wxa"});
  CHECK(log() == Strings{host.token({"platform"})});
  CHECK(text("each") == "wxa platform/wxa " + token + "\n");
  CHECK(read_file(host.path("of-wxa")) == token);

  push(host, wechat.leave("wxa"));
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK_FALSE(file_exists(host.path("of-wxa")));
}

TEST_CASE_FIXTURE(Site, "a command may flood its output, ignore its input and leave a process behind") {
  publish(entry("head -c 50000000 /dev/zero | tee /dev/stderr") + ", " + entry("(" + waits() + ") &"));

  CHECK(host.run({"refresh"}) == succeeds_silently());
}

TEST_CASE_FIXTURE(Site,
                  "100 commands that hang delay no renewal and no other output, and are killed with all they started") {
  constexpr int hanging = 100;
  const std::string hangs = "trap '' TERM; (setsid sleep 300 & echo $! >>pids); echo $$ >>pids; exec sleep 300";
  Strings sections{redis.config()};
  for (int i = 0; i < hanging; ++i) {
    const std::string name = "app" + std::to_string(i);
    sections.push_back(app(entry(hangs) + ", " + entry(logs) + ", { ticket = 'jsapi', file = '" +
                               directory.path("tickets/" + name) + "' }, { key = '{appid}' }",
                           {.name = name, .appid = "wx" + name}));
  }
  host.configure(sections);
  std::filesystem::create_directory(directory.path("tickets"));
  const Process tick = host.start({"refresh"}, {.timeout = 90s});

  CHECK(eventually([&] {
    return std::ssize(log()) == hanging && std::ssize(lines(text("pids"))) == 2L * hanging &&
           std::ssize(files_under(directory.path("tickets"))) == hanging && std::ssize(redis.keys("wxapp*")) == hanging;
  }));
  const Strings pids = lines(text("pids"));
  CHECK(eventually([&] { return std::ranges::none_of(pids, is_gone); }));

  const Result result = tick.wait();
  CHECK(result == exits(69));
  CHECK(std::ssize(lines(result.err)) == hanging);
  for (const std::string& line : lines(result.err)) CHECK(line == containing("did not end in 30s"));
  CHECK(std::ranges::all_of(pids, is_gone));
}

}  // namespace
}  // namespace wxtoken::test
