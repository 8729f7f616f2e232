// `api` takes files as editors save them, and options as people know them from curl.

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

std::string recoded(const std::string& text, const std::string& encoding) {
  return output_of({"iconv", "-f", "UTF-8", "-t", encoding}, {.input = text});
}

struct Api {
  [[nodiscard]] Result call(const Strings& args) const {
    return host.run(concat({"api", "/cgi-bin/echo"}, args), {.directory = host.path("")});
  }

  // What the API received.
  [[nodiscard]] HttpRequest sent(const Strings& args) const {
    REQUIRE(call(args) == exits(0));
    return issuer.requests().back();
  }

  FakeIssuer issuer;
  Host host{"web", {http_config("30s"), issuer.app()}};
};

TEST_CASE_FIXTURE(Api, "JSON is sent as UTF-8, however Windows saved it") {
  std::string text = "菜单😀";
  SUBCASE("a short file") {}
  SUBCASE("a long one") {
    while (text.size() < 500'000) text += text + "a";
  }
  const std::string json = R"({"name":")" + text + "\"}\r\n";

  for (const std::string& saved :
       {json, "\xef\xbb\xbf" + json, recoded(json, "UTF-16"), recoded(json, "UTF-16LE"), recoded(json, "UTF-16BE")}) {
    write_file(host.path("menu.json"), saved);
    CHECK((sent({"-d", "@menu.json"}).body == json));
  }
}

TEST_CASE_FIXTURE(Api, "JSON in any other encoding is refused before a request, unless its type is given") {
  const std::string gbk = recoded(R"({"name":"菜单"})", "GBK");
  for (const std::string& saved : {gbk, std::string(300'000, ' ') + gbk, recoded("{}", "UTF-32"),
                                   recoded("{}", "UTF-16") + "x", std::string("{\"a\":\"\xe8\x8f")}) {
    write_file(host.path("menu.json"), saved);
    CHECK(call({"-d", "@menu.json"}) == fails(64, {"UTF-8"}));
  }
  CHECK(call({"-d", gbk}) == fails(64, {"UTF-8"}));
  CHECK(issuer.requests().empty());

  CHECK((sent({"-d", gbk, "-H", "Content-Type: application/json; charset=GBK"}).body == gbk));
}

TEST_CASE_FIXTURE(Api, "-F reads its value as curl does, and gives every file a type") {
  for (const char* name : {"tmp4Xq", "logo.PNG", "a;type=b"}) write_file(host.path(name), "bytes");
  const auto part = [&](const std::string& value) {
    const HttpRequest::Part got = sent({"-F", "media=" + value}).parts.at("media");
    return got.filename + "|" + got.type + "|" + got.content;
  };

  CHECK(part("@tmp4Xq;filename=cover.jpg;type=image/jpeg") == "cover.jpg|image/jpeg|bytes");
  CHECK(part(R"(@tmp4Xq; type=text/plain; charset=utf-8; filename="封面; 1")") ==
        "封面; 1|text/plain; charset=utf-8|bytes");
  CHECK(part("@tmp4Xq;filename=cover.jpg") == "cover.jpg|image/jpeg|bytes");
  CHECK(part("@tmp4Xq") == "tmp4Xq|application/octet-stream|bytes");
  CHECK(part("@" + host.path("logo.PNG")) == "logo.PNG|image/png|bytes");
  CHECK(part(R"(@"a;type=b")") == "a;type=b|application/octet-stream|bytes");
  CHECK(part("<tmp4Xq") == "||bytes");
  CHECK(part(R"({"title":"a;b"};type=application/json)") == R"(|application/json|{"title":"a;b"})");
  CHECK(part(R"("say \"hi\"")") == R"(||say "hi")");
  CHECK(part("") == "||");

  CHECK(call({"-F", "media=<p>text</p>"}) == fails(64, {"--form-string"}));
  CHECK(call({"-F", "media=@tmp4Xq;type=a\r\nb: c"}) == fails(64, {"control character"}));
}

TEST_CASE_FIXTURE(Api, "-X sets the method") {
  CHECK(sent({"-X", "DELETE"}).method == "DELETE");
  CHECK(sent({"-XPOST"}).header("Content-Length") == "0");
  const HttpRequest patch = sent({"-X", "patch", "-d", "{}"});
  CHECK(patch.method + patch.body == "PATCH{}");
  CHECK(call({"-X", "HEAD"}) == succeeds_silently());

  for (const char* method : {"", "GET /x", "TRACE"}) CHECK(call({"-X", method}) == fails(64, {"-X"}));
}

TEST_CASE_FIXTURE(Api, "-H adds and replaces headers, but not those that carry the token or lead it elsewhere") {
  host.configure({issuer.app({.provider = "oauth2"})});

  const HttpRequest request = sent({"-d", "<a/>", "-H", "content-type: text/xml", "-H", "X-Id:{token}", "-H",
                                    "Accept: text/csv", "-H", "authorization: Bearer stale"});

  CHECK(request.header("Content-Type") == "text/xml");
  CHECK(request.header("Accept") == "text/csv");
  CHECK(request.header("X-Id") == "{token}");
  CHECK(request.header("Authorization") == "Bearer " + host.token());
  for (const char* header : {"no colon", "A: b\r\nC: d", "Host: other.invalid", "Content-Length: 1"}) {
    CHECK(call({"-H", header}) == fails(64, {"-H"}));
  }
}

TEST_CASE_FIXTURE(Api, "a full URL works below the app's endpoint, and elsewhere the message gives the path") {
  CHECK(host.run({"api", issuer.url() + "/cgi-bin/echo?access_token=stale"}) == exits(0));
  CHECK(issuer.requests().back().target == "/cgi-bin/echo?access_token=" + host.token());

  const Result result = host.run({"api", issuer.url() + "0/cgi-bin/menu/get?access_token=stale"});
  CHECK(result == fails(64, {"such as /cgi-bin/menu/get"}));
  CHECK(result.err != containing("stale"));
}

TEST_CASE_FIXTURE(Api, "curl's other ways to give data work") {
  const std::string bytes = "\xef\xbb\xbf\x01\xff";
  write_file(host.path("voice"), bytes);
  write_file(host.path("menu.json"), "\xef\xbb\xbf{\"a\":1}");

  CHECK((sent({"--data-binary", "@voice"}).body == bytes));
  CHECK(sent({"--data-binary", "@menu.json"}).body == R"({"a":1})");
  CHECK(sent({"--json", "@menu.json"}).body == R"({"a":1})");
  CHECK(sent({"--data-raw", "@voice"}).body == "@voice");
  CHECK(sent({"--form-string", "a=<p>;type=b"}).parts.at("a").content == "<p>;type=b");
  CHECK(call({"-d", "a=1", "-d", "b=2"}) == fails(64, {"one body"}));
  CHECK(call({"--data-raw", "{}", "-F", "a=b"}) == fails(64, {"one body"}));
}

TEST_CASE_FIXTURE(Api, "curl's other options work, or the message gives ours") {
  CHECK(sent({"-fsSL#", "-s", "--compressed", "-A", "report/1", "-m", "20"}).header("User-Agent") == "report/1");
  CHECK(host.run({"api", "--request", "POST", "--url", issuer.url() + "/cgi-bin/echo"}) == exits(0));

  CHECK(call({"-sk"}) == fails(64, {"http.ca_file"}));
  CHECK(call({"-T", "file"}) == fails(64, {"--data-binary"}));
  CHECK(call({"--connect-timeout=3"}) == fails(64, {"--timeout"}));
  CHECK(call({"-m", "soon"}) == fails(64, {"seconds"}));
  const Result with_password = call({"-u", "me:hunter2"});
  CHECK(with_password == fails(64, {"--app"}));
  CHECK(with_password.err != containing("hunter2"));

  issuer.hold_request(Call::api);
  CHECK(call({"-m", "0.25"}) == fails(69, {"timed out after 250ms"}));
}

}  // namespace
}  // namespace wxtoken::test
