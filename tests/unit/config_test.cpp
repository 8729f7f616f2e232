#include "base/text.hpp"
#include "config/load.hpp"
#include "thrown.hpp"

namespace wxtoken::config {
namespace {

constexpr const char* file = "/conf/wxtoken.toml";

std::string refusal_of(const std::string& text) {
  return thrown(Exit::config, [&] {
    const Config config = parse(text, file);
    if (!config.bad_apps.empty()) throw config.bad_apps.front().error();
  });
}

TEST_CASE("plain HTTP is for loopback, or else needs allow_http") {
  const auto app = [](const std::string& url) { return "[apps.a]\nappid = 'x'\nendpoints = ['" + url + "']\n"; };
  CHECK(contains(refusal_of(app("http://issuer.invalid")), "allow_http"));
  CHECK(contains(refusal_of(app("http://127.0.0.1.issuer.invalid")), "allow_http"));
  CHECK(parse(app("http://[::1]:1/"), file).apps[0].account.endpoints[0] == "http://[::1]:1");
  CHECK(parse(app("http://issuer.invalid") + "allow_http = true", file).apps.size() == 1);
  CHECK(parse("[http]\nallow_http = true\n" + app("http://issuer.invalid"), file).apps.size() == 1);
}

TEST_CASE("a certificate setting without TLS is refused, so nothing goes out in clear") {
  CHECK(contains(refusal_of("[redis]\nurl = 'redis://a.invalid'\nca_file = 'ca.pem'"), "wxtoken.toml:3"));
}

TEST_CASE("a TOML error quotes nothing of a secret that lacks its quotes") {
  for (const char* secret :
       {"tQzXv", "fQzXv", "12QzXv", "0xQzXv", "iQzXv", R"("a\QzXv")", "\"QzXv", "\"a\" QzXv", "2024-QzXv"}) {
    const std::string message = refusal_of(std::string("[apps.a]\nsecret = ") + secret + "\n");
    CHECK_MESSAGE(message.starts_with("/conf/wxtoken.toml:2: "), message);
    CHECK_MESSAGE(!contains(message, "Q"), message);
  }
}

TEST_CASE("keys and values that nest without end are refused, not followed") {
  std::string dotted = "a";
  for (int i = 0; i < 100'000; ++i) dotted += ".a";
  CHECK(contains(refusal_of(dotted + " = 1"), "wxtoken.toml:1"));
  CHECK(contains(refusal_of("a = " + std::string(100'000, '[')), "wxtoken.toml:1"));
}

TEST_CASE("an identity follows the account, not the app's name or its secret") {
  const auto identity = [](const std::string& table) { return parse(table, file).apps[0].account.identity(); };
  const std::string oauth2 = "provider = 'oauth2'\nappid = 'x'\nurl = 'https://a.invalid/token'\n";
  CHECK(identity("[apps.a]\nappid = 'x'\nsecret = '1'") == identity("[apps.b]\nappid = 'x'"));
  CHECK(identity("[apps.a]\n" + oauth2) != identity("[apps.a]\n" + oauth2 + "scope = 'read'"));
  CHECK(identity("[apps.a]\nprovider = 'wecom'\nappid = 'x:1'\nagent_id = 2") !=
        identity("[apps.a]\nprovider = 'wecom'\nappid = 'x'\nagent_id = '1:2'"));
}

TEST_CASE("a request's digest follows the request, not the order of its keys or the secret") {
  const auto digest = [](const std::string& keys) {
    const std::string app = "[apps.a]\nprovider = 'http'\nappid = 'x'\nurl = 'https://a.invalid/token'\n";
    return parse(app + keys, file).apps.at(0).account.request_digest();
  };
  CHECK(digest("").empty());
  CHECK(digest("form = { a = 1, s = '{secret}' }\nsecret = '1'") == digest("form = { s = '{secret}', a = 1 }"));
  CHECK(digest("form = { a = 1 }") != digest("form = { a = 2 }"));
  CHECK(digest("form = { a = 1 }") != digest("query = { a = 1 }"));
}

}  // namespace
}  // namespace wxtoken::config
