// `api` exits 0 only on a reply that it understands to be a success, or that is plainly a file.

#include <filesystem>

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

using namespace std::string_literals;

const std::map<std::string, std::string> attachment{{"Content-Disposition", R"(attachment; filename="a")"}};

std::string gzip(const std::string& text) { return output_of({"gzip"}, {.input = text}); }

std::string recoded(const std::string& text, const std::string& encoding) {
  return output_of({"iconv", "-f", "UTF-8", "-t", encoding}, {.input = text});
}

std::string with_code(int errcode, const std::string& errmsg = "消息") {
  return R"({"errmsg":")" + errmsg + R"(","errcode":)" + std::to_string(errcode) + "}";
}

// The same result, as servers and gateways mangle it.
std::map<std::string, HttpReply> forms_of(int errcode) {
  const std::string plain = with_code(errcode);
  const std::string members = plain.substr(1);
  return {
      {"raw bytes", {with_code(errcode, "bad \x14\xe7\x90")}},
      {"a raw NUL and newline", {with_code(errcode, "a\0\n"s)}},
      {"half a surrogate pair", {with_code(errcode, R"(\ud83d \q)")}},
      {"GBK, with a backslash's byte", {recoded(with_code(errcode, "错誠"), "GBK")}},
      {"a byte order mark", {"\xef\xbb\xbf" + plain + "\r\n"}},
      {"UTF-16", {recoded(plain, "UTF-16")}},
      {"UTF-16BE", {recoded(plain, "UTF-16BE")}},
      {"the code as text", {R"({"errcode":")" + std::to_string(errcode) + R"("})"}},
      {"a picture's headers", {plain, 200, "image/jpeg", attachment}},
      {"plain text's type", {plain, 200, "text/plain"}},
      {"a character set as its encoding", {.body = plain, .headers = {{"Content-Encoding", "UTF-8"}}}},
      {"huge", {with_code(errcode, std::string(2'000'000, 'x') + "\xff")}},
      {"huge, with a decoy", {R"({"a":[{"errcode":1}],"b":")" + std::string(200'000, 'x') + R"(",)" + members}},
      {"deep", {R"({"a":)" + std::string(500, '[') + std::string(500, ']') + "," + members}},
  };
}

struct Api {
  Result call(const HttpReply& reply, const Strings& args = {}) {
    issuer.fail(Call::api, reply, 1);
    return host.run(concat({"api", "/cgi-bin/echo"}, args));
  }

  FakeIssuer issuer;
  Host host{"web", {http_config("30s"), issuer.app()}};
};

TEST_CASE_FIXTURE(Api, "an error code is found in any form, and the body is passed on unchanged") {
  for (const int errcode : {40003, 0}) {
    for (const auto& form : forms_of(errcode)) {
      CAPTURE(form.first);
      const Result result = call(form.second);
      CHECK(result.status == (errcode == 0 ? 0 : 1));
      CHECK((result.out == form.second.body));
      CHECK(contains(result.err, "40003") == (errcode != 0));
    }
  }
}

TEST_CASE_FIXTURE(Api, "a reply that is compressed unasked is unpacked, for api and for a fetch") {
  const auto packed = [](const std::string& text) {
    return HttpReply{.body = gzip(text), .headers = {{"Content-Encoding", "gzip"}}};
  };
  issuer.fail(Call::token, packed(R"({"access_token":"unpacked","expires_in":7200})"), 1);
  CHECK(host.token() == "unpacked");

  CHECK(call(packed(with_code(0))).out == with_code(0));
  const Result result = call(packed(with_code(40003)));
  CHECK(result == exits(1));
  CHECK(result.out == with_code(40003));
  CHECK(call({.body = "not gzip", .headers = {{"Content-Encoding", "gzip"}}}) == fails(69, {"compressed"}));
}

TEST_CASE_FIXTURE(Api, "a dead token is healed also when the reply that says so is mangled") {
  issuer.revoke(host.token());

  CHECK(call({with_code(40001, "\xe7\x90")}) == exits(0));
  CHECK(issuer.count(Call::api) == 2);
}

TEST_CASE_FIXTURE(Api, "a reply that is not understood is no success, and is not saved") {
  const std::string cut_off = R"({"errcode":40003,"errmsg":"inva)";
  const std::string page = "\n<!DOCTYPE html><title>Sign in to this network</title>";
  const std::string xml = "<xml><errcode>40003</errcode></xml>";
  const std::vector<std::pair<HttpReply, std::string>> replies{
      {{cut_off}, "cut off"},
      {{cut_off, 200, "image/jpeg"}, "cut off"},
      {{cut_off, 200, "image/jpeg", attachment}, "cut off"},
      {{R"({"list":[")" + std::string(2'000'000, 'x')}, "cut off"},
      {{with_code(0) + with_code(40003)}, "not valid"},
      {{"Warning: PHP is unhappy\n" + with_code(40003)}, "not valid"},
      {{gzip(with_code(40003))}, "not valid"},
      {{"[" + with_code(40003) + "]"}, "reply is"},
      {{page, 200, "text/html"}, "HTML"},
      {{page, 200, "image/png"}, "HTML"},
      {{"<!-- gateway -->" + page + "<html>", 200, "image/png"}, "HTML"},
      {{"<center>502</center>", 200, "image/png"}, "HTML"},
      {{"Warning: PHP is unhappy\n" + with_code(40003), 200, "image/jpeg"}, "neither"},
      {{"{'errcode': 40003}", 200, "application/octet-stream"}, "neither"},
      {{xml, 200, "text/xml"}, "XML"},
      {{xml, 200, "application/octet-stream"}, "XML"},
      {{"back(" + with_code(40003) + ")", 200, "text/javascript"}, "neither"},
      {{"system busy", 200, "text/plain"}, "neither"},
      {{""}, "empty"},
      {{"", 200, "image/jpeg"}, "empty"},
  };
  for (const auto& [reply, named] : replies) {
    const Result result = call(reply, {"-o", host.path("saved")});
    CHECK_MESSAGE(result.status == 1, reply.body.substr(0, 60));
    CHECK(result.err == containing(named));
    CHECK((result.out == reply.body));
  }
  CHECK_FALSE(file_exists(host.path("saved")));
}

TEST_CASE_FIXTURE(Api, "a reply that is plainly a file is a success") {
  const std::vector<HttpReply> replies{
      {"\xff\xd8\xff\xe0", 200, "image/jpeg"},
      {"\x89PNG\r\n", 200, "text/plain"},
      {"{\x01\xfe", 200, "application/octet-stream"},
      {gzip("a bill"), 200, "application/gzip"},
      {"a,b\n1,2\n", 200, "text/csv"},
      {"<?xml version='1.0'?><svg/>", 200, "image/svg+xml"},
      {"notes", 200, "text/plain", attachment},
      {"<html>a report</html>", 200, "text/html", attachment},
      {"", 200, "text/plain", attachment},
      {"", 204},
  };
  for (const HttpReply& reply : replies) {
    CHECK(call(reply, {"-o", host.path("saved")}) == succeeds_silently());
    CHECK((read_file(host.path("saved")) == reply.body));
  }
}

TEST_CASE_FIXTURE(Api, "an API that reports errors by status may answer with text, a list or nothing, but not a page") {
  host.configure({issuer.app({.provider = "oauth2"})});

  for (const HttpReply& reply : {HttpReply{"OK", 200, "text/plain"}, {"[1]"}, {"", 201}})
    CHECK(call(reply) == exits(0));
  CHECK(call({"<html>Sign in</html>", 200, "text/html"}) == exits(1));
  CHECK(call({"error=invalid_request", 200, "application/x-www-form-urlencoded"}) == exits(1));
  CHECK(call({R"({"id":1,"na)"}) == exits(1));
}

TEST_CASE_FIXTURE(Api, "a large body passes each way in little memory") {
  constexpr std::size_t size = 48'000'000;
  write_file(host.path("video"), "");
  std::filesystem::resize_file(host.path("video"), size);
  const auto peak_bytes = [&](const std::string& body, const Strings& args, const std::string& input = "") {
    issuer.fail(Call::api, {body, 200, "video/mp4"}, 1);
    const Strings command = host.command(concat({"api", "/cgi-bin/echo"}, args));
    // A sanitizer would keep what is freed.
    const Result result =
        run(concat({"time", "-f", "%M"}, command), {.input = input, .env = {{"ASAN_OPTIONS", "quarantine_size_mb=1"}}});
    REQUIRE(result.status == 0);
    return std::stoul(result.err) * 1024;
  };
  const std::size_t limit = peak_bytes("{}", {}) + (size / 3);
  const std::string large(size, 'x');

  CHECK(peak_bytes("{}", {"-F", "media=@" + host.path("video")}) < limit);
  CHECK(issuer.requests().back().parts.at("media").content.size() == size);
  CHECK(peak_bytes("{}", {"-d", "@-"}, large) < limit);
  CHECK(issuer.requests().back().body.size() == size);
  CHECK(peak_bytes(large, {}) < limit);
  CHECK(peak_bytes(large, {"-o", host.path("saved")}) < limit);
  CHECK(std::filesystem::file_size(host.path("saved")) == size);
}

TEST_CASE("a download that is stopped half-way leaves nothing behind") {
  const FakeIssuer issuer;
  std::atomic<bool> half_sent = false;
  const TcpServer server([&](const Descriptor& client) {
    receive_some(client);
    // More than the sockets' buffers hold.
    send_all(client, "HTTP/1.1 200 OK\r\nContent-Length: 40000000\r\n\r\n");
    for (int i = 0; i < 20; ++i) send_all(client, std::string(1'000'000, 'x'));
    half_sent = true;
    receive_some(client);
  });
  const Host host("web", {http_config("10m"), issuer.app({.provider = "oauth2"}) + "endpoints = [" +
                                                  quote("http://" + loopback(server.port())) + "]"});
  write_file(host.path("out/video"), "old");
  int signal = 0;
  SUBCASE("SIGTERM") { signal = SIGTERM; }
  SUBCASE("SIGKILL") { signal = SIGKILL; }

  const Process download = host.start({"api", "/video", "-o", host.path("out/video")});
  REQUIRE(eventually([&] { return half_sent.load(); }));
  download.signal(signal);

  CHECK(download.wait().signal == signal);
  CHECK(files_under(host.path("out")) == Strings{host.path("out/video")});
  CHECK(read_file(host.path("out/video")) == "old");
}

}  // namespace
}  // namespace wxtoken::test
