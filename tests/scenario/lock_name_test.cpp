// Which lock a command means, and what others are told about its holder.

#include "support/both_stores.hpp"
#include "support/locks.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

Json locks_on(const Host& host) { return Json(host.run({"status", "--locks", "--json"}).value()); }

TEST_CASE("any printable name is a lock of its own, listed as it was given") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const Strings names_in_order = {" ",        "*",       ".",   "..",   "../../outside", "/etc/passwd",         "A/B",
                                    "a b",      "a/b",     "a_b", "lock", "swept",         std::string(256, 'x'), "{",
                                    "{tag}:a}", "每晚导入"};
    for (const std::string& name : names_in_order) CHECK(host.run({"lock", name}) == exits(0));

    const Json listed = locks_on(host);
    REQUIRE(listed.size("/locks") == names_in_order.size());
    for (std::size_t i = 0; i < names_in_order.size(); ++i) {
      const std::string& name = names_in_order[i];
      CHECK(listed.text("/locks/" + std::to_string(i) + "/name") == name);
      CHECK(host.run({"lock", name}) == fails(75, {name}));
      CHECK(host.run({"unlock", name, "--force"}).out == containing("freed"));
    }
  });
}

TEST_CASE("a name that is empty, too long or not printable is refused, saying which") {
  const Host host("web", {});
  CHECK(host.run({"lock", ""}) == fails(64, {"empty"}));
  CHECK(host.run({"lock", std::string(257, 'x')}) == fails(64, {"256"}));
  CHECK(host.run({"lock", "two\nlines"}) == fails(64, {"control character"}));
  CHECK(host.run({"unlock", "\xb5\xbc\xc8\xeb", "--force"}) == fails(64, {"UTF-8"}));
}

TEST_CASE("no name reaches a path outside state_dir") {
  const Host host("web", {});
  const TempDir elsewhere;
  for (const std::string& name : {std::string("../outside"), elsewhere.path("file"), "../.." + elsewhere.path("x")}) {
    CHECK(host.run({"lock", name}) == exits(0));
  }

  CHECK(files_under(host.state_dir()).size() >= 3);
  CHECK(files_under(elsewhere.path()).empty());
  for (const std::string& file : files_under(host.path(""))) {
    CAPTURE(file);
    CHECK((file == host.config_file() || file.substr(0, file.rfind('/')) == host.state_dir()));
  }
}

TEST_CASE("no name reaches a token's key or its renewal lock") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app()});
  const std::string identity = std::string("wechat:") + shop_appid;
  const Strings names = {"shop",          identity, "token:" + identity, "../token:" + identity, "renewal:" + identity,
                         stable_token_key};
  for (const std::string& name : names) REQUIRE(host.run({"lock", name}) == exits(0));
  CHECK(redis.keys("wxtoken:lock:*") == redis.keys());

  CHECK(host.run({"refresh"}) == succeeds_silently());
  const std::string record = redis.command({"GET", stable_token_key});
  for (const std::string& name : names) REQUIRE(host.run({"unlock", name, "--force"}) == exits(0));

  CHECK(redis.command({"GET", stable_token_key}) == record);
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a lock's key that holds foreign data is named and left alone") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  redis.command({"SET", import_lock_key, "theirs"});

  CHECK(host.run(locked_script("echo ran")) == fails(78, {import_lock_key}));
  CHECK(host.run({"unlock", "import", "--force"}) == fails(78, {import_lock_key}));
  CHECK(redis.command({"GET", import_lock_key}) == "theirs");
}

TEST_CASE("without a name, the same command is the same lock on every host, and other arguments are another") {
  const RedisServer redis;
  const Host a("a", {redis.config()});
  const Host b("b", {redis.config()});
  REQUIRE(a.run({"lock", "--hold", "1h", "--", "echo", "x y"}) == prints("x y"));

  CHECK(b.run({"lock", "--", "echo", "x y"}) == fails(75, {"echo-"}));
  CHECK(b.run({"lock", "--", "echo", "x", "y"}) == prints("x y"));
  CHECK(b.run({"unlock", locks_on(b).text("/locks/0/name"), "--force"}) == exits(0));
  CHECK(b.run({"lock", "--", "echo", "x y"}) == prints("x y"));
}

TEST_CASE("a command's arguments are never sent, stored, logged or shown") {
  const RedisServer redis;
  Relay relay(redis.port());
  const Host host("web", {redis_config(relay.url("redis"))});
  const Strings job = {"-v", "--hold", "1h", "--", "true", "--password=hunter2"};

  std::string seen;
  for (const Strings& lock : {Strings{"lock"}, Strings{"lock", "--local"}}) {
    const Result first = host.run(concat(lock, job));
    const Result second = host.run(concat(lock, job));
    CHECK(first == exits(0));
    CHECK(second == exits(75));
    seen += first.err + second.err;
  }
  seen += host.run({"status", "--locks"}).out + relay.sent();
  for (const std::string& file : files_under(host.state_dir())) seen += file + read_file(file);

  CHECK(seen != containing("hunter2"));
}

TEST_CASE("those refused and status --locks tell who holds a lock, where, since when and why") {
  on_both_stores([](const std::string& store) {
    const Host host("db-7", {store});
    CHECK(host.run({"status", "--locks"}) == prints("no lock is held"));
    const RunningJob job(host, {"--user", "alice", "--desc", "prices", "--message", "call-4711"});
    const Process waiter = start_waiter(host, {"lock", "import", "--wait", "1m"});
    const Json json = locks_on(host);
    const Strings facts = {"import", "alice",     "db-7",      std::to_string(job.wrapper().pid()),
                           "prices", "call-4711", "1 waiting", json.text("/locks/0/holder/since").substr(11, 8)};

    CHECK(host.run({"lock", "import"}) == fails(75, facts));
    const std::string listing = host.run({"status", "--locks"}).out;
    for (const std::string& fact : facts) CHECK(listing == containing(fact));
    CHECK(json.text("/locks/0/holder/user") == "alice");
    CHECK(host.run({"status", "--locks", "export"}).out == "export\n  free\n");
  });
}

TEST_CASE("the owner id, which frees a lock, is shown to nobody else") {
  const Host host("web", {});
  const std::string owner = host.run({"lock", "import"}).value();

  CHECK(host.run({"lock", "import"}).err != containing(owner));
  CHECK(host.run({"status", "--locks"}).out != containing(owner));
  CHECK(host.run({"status", "--locks", "--json"}).out != containing(owner));
}

TEST_CASE("a description cannot break the line or steer the terminal of whoever is refused") {
  const Host host("web", {});
  REQUIRE(host.run({"lock", "import", "--desc", "one\ntwo\x1b[2J\xb5\xbc"}) == exits(0));

  const Result refused = host.run({"lock", "import"});

  CHECK(refused == fails(75, {"one", "two"}));
  CHECK(refused.err != containing("\x1b"));
}

TEST_CASE("-E and -q change what a busy lock looks like, and hide no failure") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  REQUIRE(host.run({"lock", "import"}) == exits(0));

  CHECK(host.run({"lock", "import", "-E", "9"}) == fails(9, {"busy"}));
  CHECK(host.run(locked_script("echo ran", {"-q", "-E", "0"})) == succeeds_silently());

  redis.stop();
  CHECK(host.run(locked_script("echo ran", {"-q", "-E", "0"})) == fails(69, {"Redis"}));
}

TEST_CASE("--owner extends one's own lease, never shortens it, and never takes a lock") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const auto seconds_left = [&] { return locks_on(host).number("/locks/0/holder/expires_in"); };
    const std::string owner = host.run({"lock", "import", "--desc", "prices"}).value();

    CHECK(host.run({"lock", "import", "--owner", owner, "--ttl", "1h"}) == prints(owner));
    CHECK(seconds_left() > 3000);
    CHECK(host.run({"lock", "import", "--owner", owner}) == prints(owner));
    CHECK(seconds_left() > 3000);
    CHECK(host.run({"lock", "import", "--owner", "other"}) == fails(76, {"someone else's", "prices"}));

    REQUIRE(host.run({"unlock", "import", "--owner", owner}) == succeeds_silently());
    CHECK(host.run({"lock", "import", "--owner", owner}) == fails(76, {"not held"}));
    CHECK_FALSE(is_locked(host));
  });
}

TEST_CASE("unlock --force frees anyone's lock and says whose it was") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    REQUIRE(host.run({"lock", "import", "--user", "alice"}) == exits(0));

    CHECK(host.run({"unlock", "import", "--force"}).value() == containing("alice on web"));
    CHECK_FALSE(is_locked(host));
    CHECK(host.run({"unlock", "import", "--force"}).value() == containing("not held"));
  });
}

TEST_CASE("a lock whose owner id cannot be printed is not kept") {
  const Host host("web", {});
  CHECK(run(concat({"sh", "-c", R"("$@" >/dev/full)", "sh"}, host.command({"lock", "import"}))) == fails(74));
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("lock --app pauses that app's renewals under any local name, until unlock --app") {
  on_both_stores([](const std::string& store) {
    FakeIssuer issuer;
    const Host host("web", {store, issuer.app()});
    const std::string owner = host.run({"lock", "--app", "shop", "--desc", "moving house"}).value();
    host.configure({store, issuer.app({.name = "store"})});

    CHECK(host.run({"refresh"}) == fails(75, {"paused", "moving house"}));
    CHECK(issuer.fetches() == 0);
    CHECK(locks_on(host).text("/locks/0/name") == "--app store");

    CHECK(host.run({"unlock", "--app", "store", "--owner", owner}) == succeeds_silently());
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(issuer.fetches() == 1);
  });
}

TEST_CASE("lock --app waits for a renewal under way, and then the token is still served") {
  FakeIssuer issuer;
  const Host host("web", {http_config("30s"), issuer.app()});
  issuer.hold_reply(Call::token);
  const Process refresh = host.start({"refresh"});
  issuer.wait_until_held();
  CHECK(host.run({"lock", "--app", "shop"}) == fails(75, {"renewal"}));

  const Process pause = host.start({"lock", "--app", "shop", "--wait", "30s"});
  issuer.release();

  CHECK(refresh.wait() == succeeds_silently());
  CHECK(pause.wait() == exits(0));
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(host.token() == issuer.latest());
}

TEST_CASE("--app needs an app of the config, and no name beside it") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  CHECK(host.run({"lock", "--app", "crm"}) == fails(64, {"crm", "shop"}));
  CHECK(host.run({"lock", "import", "--app", "shop"}) == fails(64, {"--app"}));
}

TEST_CASE("--local is a lock apart from the fleet's, and works while Redis is down") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  REQUIRE(host.run({"lock", "import"}) == exits(0));
  redis.stop();

  const std::string owner = host.run({"lock", "import", "--local"}).value();

  CHECK(host.run({"lock", "import", "--local"}) == fails(75));
  CHECK(host.run({"status", "--locks", "--local"}).out == containing("import"));
  CHECK(host.run({"unlock", "import", "--local", "--owner", owner}) == succeeds_silently());
}

TEST_CASE("without a config a lock is local only on request") {
  const TempDir home;
  RedisServer redis;
  RunOptions options{.env = {{"HOME", home.path()}}};

  CHECK(run({wxtoken_binary(), "lock", "import"}, options) == fails(78, {"--local"}));
  CHECK(run({wxtoken_binary(), "unlock", "import", "--force"}, options) == fails(78, {"--local"}));

  options.env["WXTOKEN_REDIS_URL"] = redis.url();
  CHECK(run({wxtoken_binary(), "lock", "import"}, options) == exits(0));
  CHECK(redis.keys() == Strings{import_lock_key});
}

TEST_CASE("without a config --local needs a directory, or each user would hold the lock in their own home") {
  const TempDir dir;
  const Strings take = {wxtoken_binary(), "lock", "import", "--local"};
  RunOptions ada{.env = {{"HOME", dir.path("ada")}}};
  RunOptions bob{.env = {{"HOME", dir.path("bob")}}};

  CHECK(run(take, ada) == fails(78, {"WXTOKEN_STATE_DIR", dir.path("ada/.local/state/wxtoken")}));
  CHECK(files_under(dir.path()).empty());

  ada.env["WXTOKEN_STATE_DIR"] = bob.env["WXTOKEN_STATE_DIR"] = dir.path("shared");
  CHECK(run(take, ada) == exits(0));
  CHECK(run(take, bob) == fails(75));
}

}  // namespace
}  // namespace wxtoken::test
