// What consoles, editors and env files leave on a value works, or is named before any request.

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

std::string as_utf16(const std::string& ascii) {
  std::string text = "\xFF\xFE";
  for (const char c : ascii) text += {c, '\0'};
  return text;
}

// Runs `refresh` with this secret in the config, in a file, and in a variable.
std::vector<Result> refresh_from_each_source(const FakeIssuer& issuer, const std::string& secret) {
  std::vector<Result> results;
  for (const std::string& source :
       {setting("secret", secret), setting("secret_file", "secret"), setting("secret_env", "SECRET")}) {
    const Host host("cron", {issuer.app({.secret = ""}) + source});
    write_file(host.path("secret"), secret);
    results.push_back(host.run({"refresh"}, {.env = {{"SECRET", secret}}}));
  }
  return results;
}

TEST_CASE("a secret works with spaces, invisible characters or quotes at its ends, from each source") {
  const FakeIssuer issuer;
  const std::string secret = app_secret;
  for (const std::string& pasted : {secret + " ", secret + "\u200b", "\u3000" + secret + "\u00a0",
                                    "\ufeff" + secret + "\r\n", "\t" + secret + "\n\n", '"' + secret + "\"\r",
                                    "'" + secret + "'", "“" + secret + "”", "\u202a" + secret + "\u202c"}) {
    CAPTURE(pasted);
    for (const Result& result : refresh_from_each_source(issuer, pasted)) CHECK(result == succeeds_silently());
  }
}

TEST_CASE("quotes keep the spaces that belong to a secret") {
  const FakeIssuer issuer({.secret = " a # b "});
  for (const Result& result : refresh_from_each_source(issuer, "' a # b '\n")) CHECK(result == succeeds_silently());
}

TEST_CASE("a secret that only resembles a mistake is sent as it is") {
  for (const char* secret : {"${7!x}", "$2y$10$abc", "secret=a:b", "aKEY==", "a #1", "\"a\"b", "secret: x"}) {
    CAPTURE(secret);
    const FakeIssuer issuer({.secret = secret});
    for (const Result& result : refresh_from_each_source(issuer, secret)) CHECK(result == succeeds_silently());
  }
}

TEST_CASE("what else is left on a secret is named before any request, from each source") {
  const FakeIssuer issuer;
  const std::string secret = app_secret;
  for (const auto& [pasted, name] : std::vector<std::pair<std::string, std::string>>{
           {secret.substr(0, 9) + "\u200b" + secret.substr(9), "U+200B (a zero-width space)"},
           {"WXTOKEN_SECRET=" + secret, "variable's name"},
           {"export s='" + secret + "'", "variable's name"},
           {"app_secret=" + secret, "variable's name"},
           {"AppSecret：" + secret, "label"},
           {"AppSecret: " + secret, "label"},
           {secret + " # production", "comment"},
           {quote(secret) + " #" + quote("production"), "comment"},
           {quote(secret) + ",", "`,` after its closing quote"},
           {"\x1b[200~" + secret + "\x1b[201~", "U+001B (a control character)"},
           {"$SHOP_SECRET", "one more pair of quotes"},
           {"${{ secrets.SHOP }}", "nothing filled in"},
           {"${SHOP_SECRET}", "nothing filled in"},
           {"\"\"\n", "empty"}}) {
    for (const Result& result : refresh_from_each_source(issuer, pasted)) {
      CHECK(result == fails(78, {name}));
      CHECK(result.err != containing(secret.substr(9)));
    }
  }
  CHECK(issuer.requests().empty());
}

TEST_CASE("get and api name a flaw in the secret if no token is stored, and otherwise serve the token") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app({.secret = ""}) + setting("secret_file", "secret")});
  const std::string flawed = std::string(app_secret) + "\u200bx";

  write_file(host.path("secret"), flawed);
  CHECK(host.run({"get"}) == fails(78, {"U+200B"}));
  CHECK(host.run({"api", "/cgi-bin/echo"}) == fails(78, {"U+200B"}));
  CHECK(issuer.requests().empty());

  write_file(host.path("secret"), app_secret);
  const std::string token = host.token();
  write_file(host.path("secret"), flawed);
  CHECK(host.run({"get"}) == prints(token));
}

TEST_CASE("a pasted appid is the same app, in the config and in the environment") {
  const FakeIssuer issuer;
  RedisServer redis({.config = "requirepass pw"});
  const Host host("cron", {redis.config() + setting("password_env", "PASSWORD"),
                           issuer.app({.appid = std::string("\u3000") + shop_appid + "\u200b "})});
  const std::string token = host.run({"get"}, {.env = {{"PASSWORD", "pw\n"}}}).value();
  const TempDir home;

  CHECK(run({wxtoken_binary(), "get"}, {.env = {{"HOME", home.path()},
                                                {"WXTOKEN_APPID", quote(shop_appid) + "\r"},
                                                {"WXTOKEN_ENDPOINT", issuer.url() + "\r"},
                                                {"WXTOKEN_REDIS_URL", "redis://:pw@" + redis.address() + "\n"}}}) ==
        prints(token));
  CHECK(redis.command({"GET", stable_token_key}) == containing(token));
}

TEST_CASE("a config saved with a byte order mark and CRLF works") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app({.name = "会员小程序"})});
  write_file(host.config_file(), "\ufeff" + join(lines(read_file(host.config_file())), "\r\n"));

  CHECK(issuer.alive(host.token({"会员小程序"})));
}

TEST_CASE("a config or a secret saved as UTF-16 or GBK is refused, naming UTF-8") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app({.secret = ""}) + setting("secret_file", "secret")});
  const std::string config = read_file(host.config_file());

  write_file(host.path("secret"), as_utf16(app_secret));
  CHECK(host.run({"refresh"}) == fails(78, {"secret", "save it as UTF-8"}));
  for (const std::string& saved : {as_utf16(config), as_utf16(config).substr(2), config + "# \xC9\xCC\xB5\xEA\n"}) {
    write_file(host.config_file(), saved);
    CHECK(host.run({"refresh"}) == fails(78, {"wxtoken.toml:", "save it as UTF-8"}));
  }
  CHECK(issuer.requests().empty());
}

TEST_CASE("what an input method typed into a config is named") {
  for (const auto& [line, name] :
       std::vector<std::pair<std::string, std::string>>{{"[apps.会员小程序]", "needs quotes, as in [apps.\""},
                                                        {"host = “web”", "U+201C (a full-width or curly quote)"},
                                                        {"host = \"web”", "U+201D"},
                                                        {"host\u00a0= \"web\"", "U+00A0 (a no-break space)"},
                                                        {"\u3000host = \"web\"", "U+3000"},
                                                        {"host ＝ \"web\"", "full-width `=`"},
                                                        {"hosts = [\"“a”\"，\"b\"]", "full-width `,`"},
                                                        {"【redis】", "U+3010"},
                                                        {R"(host = "a\qb")", "use single quotes"},
                                                        {R"(host = "C:\Users")", "use single quotes"},
                                                        {"host = 网页 # “why”", "text needs quotes"}}) {
    const TempDir dir;
    write_file(dir.path("wxtoken.toml"), "# 配置\n" + line + "\n");
    CHECK(run({wxtoken_binary(), "-c", dir.path("wxtoken.toml"), "get"}) == fails(78, {"wxtoken.toml:2", name}));
  }
}

}  // namespace
}  // namespace wxtoken::test
