// --help, the manual, the completions and the examples keep up with the program.

#include <regex>
#include <set>

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

using Words = std::set<std::string>;

// The first group of each match. There must be one, or a test would check nothing.
Words matches(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  Words words(std::sregex_token_iterator(text.begin(), text.end(), regex, 1), std::sregex_token_iterator());
  REQUIRE_MESSAGE(!words.empty(), "nothing matches ", pattern);
  return words;
}

void check_mentions(const std::string& text, const Words& wanted) {
  const Words present = matches(text, R"(([-\w]+))");
  for (const std::string& word : wanted) CHECK_MESSAGE(present.contains(word), word, " is missing");
}

// From `start` to the next `end`.
std::string part_of(const std::string& text, const std::string& start, const std::string& end) {
  const auto from = text.find(start);
  REQUIRE_MESSAGE(from != std::string::npos, start, " is missing");
  return text.substr(from, text.find(end, from + 1) - from);
}

// Its source, without changes of font and with plain hyphens.
std::string page(const std::string& name) {
  return std::regex_replace(read_file(source_path("man/" + name)), std::regex(R"(\\f[BIR]|\\(?=-))"), "");
}

std::string section(const std::string& title) { return part_of(page("wxtoken.1"), ".SH " + title, "\n.SH"); }

std::string sources(const std::string& folder) {
  std::string text;
  for (const std::string& file : files_under(source_path(folder))) text += read_file(file);
  return text;
}

std::string help(const Strings& command = {}) { return output_of(concat({wxtoken_binary(), "help"}, command)); }
Words commands() { return matches(part_of(help(), "Commands:", "\n\n"), R"(\n  (\w+))"); }
Words long_options(const std::string& text) { return matches(text, R"(\n  (?:-\w,)?(--[-\w]+))"); }

Words completed_by_bash(const Strings& words) {
  const char* script = R"(source "$0"; COMP_WORDS=(wxtoken "$@"); COMP_CWORD=$#
                          _wxtoken wxtoken "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\n' "${COMPREPLY[@]}")";
  const Strings offers =
      lines(output_of(concat({"bash", "-c", script, source_path("etc/completion/wxtoken.bash")}, words)));
  return {offers.begin(), offers.end()};
}

// Asking for an unknown ticket loads an app's table, and contacts none of the servers that the file names.
void check_loads(const std::string& config) {
  const TempDir dir;
  write_file(dir.path("wxtoken.toml"), config);
  INFO(config);
  for (const std::string& app : matches(config, R"(\[apps\.(\w+)\]\n)")) {
    CHECK(run({wxtoken_binary(), "-c", dir.path("wxtoken.toml"), "get", app, "--ticket", "none"}) ==
          fails(64, {"--ticket"}));
  }
}

// The words that a refusal of this config offers in place of the wrong one.
Words offered_for(const std::string& config) {
  // Of the commands, only `doctor` names a faulty client. It wraps its lines.
  const Host host("web", {config});
  const std::string refusal = contains(config, "[clients.")
                                  ? std::regex_replace(host.run({"doctor"}).out, std::regex("\n +"), " ")
                                  : host.run({"refresh"}).err;
  INFO(config, "\n", refusal);
  const std::string list = *matches(refusal, R"((?:one of|the keys are:) ([-\w, ]+))").begin();
  return matches(list, R"(([-\w]+))");
}

// The names of the members, at any depth, of what this command prints.
Words json_members(const Host& host, const Strings& args) {
  return matches(host.run(concat(args, {"--json"})).out, R"re([{,]"(\w+)":)re");
}

TEST_CASE("mandoc finds nothing wrong with the pages") {
  CHECK(run(concat({"mandoc", "-Tlint"}, files_under(source_path("man")))) == succeeds_silently());
}

TEST_CASE("each command's help has an example and fits 100 columns") {
  for (const std::string& command : commands()) {
    const std::string text = help({command});
    CHECK(text == output_of({wxtoken_binary(), command, "--help"}));
    CHECK(part_of(text, "Examples:", "\n\n") == containing("wxtoken " + command));
    for (const std::string& line : lines(help() + text)) CHECK_MESSAGE(line.size() <= 100, line);
  }
}

TEST_CASE("each option is in the manual under its command") {
  const std::string manual = page("wxtoken.1");
  check_mentions(part_of(manual, ".SH OPTIONS", "\n.S"), long_options(help()));
  for (const std::string& command : commands()) {
    INFO(command);
    check_mentions(part_of(manual, ".SS " + command, "\n.S") + " --help", long_options(help({command})));
  }
}

TEST_CASE("bash completes the commands, exactly the options of each, and the apps") {
  CHECK(completed_by_bash({""}) == commands());
  for (const std::string& command : commands()) {
    INFO(command);
    CHECK(completed_by_bash({command, "--"}) == long_options(help() + help({command})));
  }

  const Host host("web", {"[apps.shop]\n[apps.shop.probe]"});
  write_file(host.path("apps.d/blog.toml"), "");
  CHECK(completed_by_bash({"-c", host.config_file(), "get", ""}) == Words{"blog", "shop"});
  CHECK(completed_by_bash({"-c", host.config_file(), "lock", "--app", "s"}) == Words{"shop"});
}

TEST_CASE("zsh's completion parses, and has every command and option") {
  const std::string file = source_path("etc/completion/_wxtoken");
  CHECK(run({"zsh", "-n", file}) == succeeds_silently());
  check_mentions(read_file(file), commands());
  for (const std::string& command : commands()) check_mentions(read_file(file), long_options(help() + help({command})));
}

TEST_CASE("each config key, and each value that can be chosen, is in the manual") {
  const FakeIssuer issuer;
  const std::string unknown = "a-key-that-nobody-has = 1";
  const std::string http = issuer.app({.provider = "http"});
  const std::string redis = redis_config("redis://" + loopback(free_port()));
  Strings configs{unknown,
                  "[redis]\n" + unknown,
                  "[fallback]\n" + unknown,
                  "[http]\n" + unknown,
                  "[publish_redis.php]\n" + unknown,
                  "[[notify]]\n" + unknown,
                  "[[notify]]\nformat = '?'",
                  "[clients.partner]\n" + unknown,
                  http + "probe = { " + unknown + " }",
                  http + "authorize = { " + unknown + " }",
                  issuer.app() + "publish = [{ " + unknown + " }]",
                  redis + "\n" + issuer.app() + "publish = [{ sdk = '?' }]",
                  redis + "\n" + issuer.app() + "publish = [{ key = 'k', format = '?' }]",
                  issuer.app({.provider = "?"}),
                  issuer.app({.provider = "oauth2"}) + "grant = '?'",
                  http + "refetch = '?'",
                  http + "expires_in_unit = '?'",
                  redis + "read_from = '?'",
                  "[fallback]\nstrategy = '?'"};
  for (const std::string& provider : offered_for(issuer.app({.provider = "?"}))) {
    configs.push_back(issuer.app({.provider = provider}) + unknown);
  }
  for (const std::string& config : configs) check_mentions(page("wxtoken.toml.5"), offered_for(config));
}

TEST_CASE("each environment variable and metric is in the manual") {
  check_mentions(section("ENVIRONMENT"), matches(sources("src"), R"("((?:WXTOKEN|XDG|OPENSSL|SSL|SUDO)_[A-Z_]+))"));

  const FakeIssuer issuer;
  const Host host("web", {issuer.app(), "[[notify]]\nformat = 'json'\nurl = '" + issuer.url() + "'"});
  REQUIRE(host.run({"lock", "import", "--record", "--", "true"}) == exits(0));
  const std::string metrics =
      host.run({"status", "--prometheus"}).out + host.run({"status", "--locks", "--prometheus"}).out;
  check_mentions(section("METRICS"), matches(metrics, R"(# TYPE (\w+))"));
}

TEST_CASE("each JSON member is in the manual") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app() + "tickets = ['jsapi']"});
  REQUIRE(host.run({"refresh"}) == exits(0));
  issuer.fail(Call::token, wechat_error(40164));
  REQUIRE(host.run({"refresh", "--now"}) == exits(77));
  REQUIRE(host.run({"lock", "import", "--once", "1h", "--", "true"}) == exits(0));

  for (const Strings& args : std::vector<Strings>{{"get"},
                                                  {"get", "--ticket", "jsapi"},
                                                  {"status"},
                                                  {"status", "none"},
                                                  {"status", "--history"},
                                                  {"status", "--locks"},
                                                  {"status", "--locks", "--history"}}) {
    check_mentions(section("JSON OUTPUT"), json_members(host, args));
  }
}

TEST_CASE("the manual gives the exit status of each kind of failure") {
  FakeIssuer issuer;
  issuer.fail(Call::api, wechat_error(40003));
  const Host host("web", {issuer.app(), issuer.app({.name = "mistyped", .appid = "wx1", .secret = "mistyped"}),
                          issuer.app({.name = "reader", .appid = "wx2", .secret = ""}), "[apps.faulty]"});
  const auto check_row = [](const Result& result, const std::string& words) {
    CHECK(part_of(section("EXIT STATUS"), "\n" + std::to_string(result.status) + "\t", "\n") == containing(words));
  };

  check_row(host.run({"lock", "import"}), "done");
  check_row(host.run({"api", "--app", "shop", "/cgi-bin/menu/get"}), "api");
  check_row(host.run({"get", "none"}), "unknown app");
  check_row(host.run({"get", "reader"}), "no token");
  check_row(run(concat({"sh", "-c", R"(exec "$@" >/dev/full)", "sh"}, host.command({"get", "shop"}))), "written");
  check_row(host.run({"lock", "import"}), "busy");
  check_row(host.run({"unlock", "import", "--owner", "stranger"}), "someone else");
  check_row(host.run({"get", "mistyped"}), "refuses");
  check_row(host.run({"get", "faulty"}), "config");
  check_row(host.run({"lock", "--timeout", "1ms", "--", "sleep", "60"}), "--timeout");
}

TEST_CASE("the example configs load, also with their comments switched on") {
  const std::string example = read_file(source_path("etc/wxtoken.toml"));
  check_loads(example);
  check_loads(std::regex_replace(example, std::regex(R"(\n#(?=\S))"), "\n"));
  check_loads(*matches(read_file(source_path("etc/kubernetes.yaml")), R"(toml: \|\n([^]*?)\n---)").begin());
  for (const std::string& block : matches(page("wxtoken.toml.5"), R"(\.EX\n([^]*?)\.EE)")) {
    if (contains(block, "[apps.")) check_loads(block);
  }
}

}  // namespace
}  // namespace wxtoken::test
