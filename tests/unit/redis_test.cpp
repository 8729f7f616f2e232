#include "base/text.hpp"
#include "redis/codec.hpp"
#include "redis/url.hpp"
#include "thrown.hpp"

namespace wxtoken::redis {
namespace {

TEST_CASE("a Redis URL splits at its last @ and is decoded once") {
  const Options options = parse_url("rediss://ad%6Din:p@ss%2540/x@[::1]:7000/3");
  CHECK(options.login.username == "admin");
  CHECK(options.login.password.load().reveal() == "p@ss%40/x");
  CHECK(options.addresses.front() == net::Address{"::1", 7000});
  CHECK(options.db == 3);
  CHECK(options.tls);
  CHECK(options.describe() == "[::1]:7000 db 3");
}

TEST_CASE("a Redis URL may name a Unix socket") {
  const Options options = parse_url("unix://:pw@/run/redis.sock?db=2");
  CHECK(options.addresses.front() == net::Address{"/run/redis.sock", 0});
  CHECK(options.db == 2);
  CHECK(parse_url("unix:///run/a@b.sock").addresses.front().host == "/run/a@b.sock");
}

TEST_CASE("a Redis URL may be written as other clients and consoles write it") {
  for (const auto& [url, meaning] : std::vector<std::pair<std::string, std::string>>{
           {"a:7000", "a:7000"},
           {"valkey://a/", "a:6379"},
           {"valkeys://a/1", "a:6379 db 1 with TLS"},
           {"tls://a?database=1", "a:6379 db 1 with TLS"},
           {"redis://a?ssl=True&ssl_cert_reqs=CERT_REQUIRED", "a:6379 with TLS"},
           {"unix:/run/r.sock", "/run/r.sock"},
           {"redis-socket:///run/r.sock?database=3", "/run/r.sock db 3"},
           {"redis+sentinel://a,b:1/main/2", "main via Sentinel a:26379,b:1 db 2"},
           {"redis-sentinel://pw@a/2#main", "main via Sentinel a:26379 db 2"},
           {"rediss+sentinel://a?sentinelMasterId=main", "main via Sentinel a:26379 with TLS"},
           {"redis+cluster://a,[::1]:1", "Cluster a:6379,[::1]:1"}}) {
    const Options options = parse_url(url);
    CHECK(options.describe() + (options.tls ? " with TLS" : "") == meaning);
  }
  CHECK(parse_url("redis://:%20a#b?c%22@a").login.password.load().reveal() == " a#b?c\"");
}

TEST_CASE("a Redis URL that is not understood is refused by its part, and without its password") {
  for (const auto& [url, part] :
       std::vector<std::pair<std::string, std::string>>{{"Qz", "scheme"},
                                                        {"https://:Qz@a", "`https`"},
                                                        {"redis://", "no host"},
                                                        {"redis://:Qz@:1", "host"},
                                                        {"redis://::1", "host"},
                                                        {"redis://a：6379", "full-width `:`"},
                                                        {"redis://user:Qz", "port"},
                                                        {"redis://a/Qz", "database"},
                                                        {"redis://a/-1", "database"},
                                                        {"redis://a/0/Qz", "path"},
                                                        {"redis://:Qz%@a", "%25"},
                                                        {"redis://a,b", "redis+cluster://"},
                                                        {"redis://a?Qz", "parameter"},
                                                        {"redis://a?token=Qz", "`token`"},
                                                        {"rediss://a?ssl=false", "TLS"},
                                                        {"rediss://a?ssl_cert_reqs=none", "certificates"},
                                                        {"rediss://a/#insecure", "fragment"},
                                                        {"redis+sentinel://a/0", "master"},
                                                        {"redis+cluster://a/1", "only 0"},
                                                        {"unix://relative", "absolute"},
                                                        {"redis-cli --tls -u redis://:Qz@a", "command line"},
                                                        {"a:6380,password=Qz,ssl=True", ".NET"}}) {
    const std::string message = thrown(Exit::config, [&text = url] { parse_url(text); });
    CHECK_MESSAGE(contains(message, part), message);
    CHECK_MESSAGE(!contains(message, "Qz"), message);
  }
}

TEST_CASE("a redirect may leave out its host, or not know it") {
  const net::Address from{"node", 1};
  CHECK(parse_redirect("MOVED 12 :7001", from).value().to == net::Address{"node", 7001});
  CHECK(parse_redirect("MOVED 12 ::1:7001", from).value().to == net::Address{"::1", 7001});
  CHECK(parse_redirect("ASK 12 b:7001", from).value().once);
  CHECK_FALSE(parse_redirect("MOVED 12 ?:7001", from));
  CHECK_FALSE(parse_redirect("MOVED 12", from));
}

TEST_CASE("a reply may arrive a byte at a time") {
  Decoder decoder;
  std::optional<Reply> reply;
  for (const char& byte : std::string_view("*3\r\n$2\r\nab\r\n:7\r\n$-1\r\n")) {
    REQUIRE_FALSE(reply);
    decoder.feed({&byte, 1});
    reply = decoder.next();
  }
  CHECK(reply.value()[0].text == "ab");
  CHECK(reply.value()[1].integer == 7);
  CHECK(reply.value()[2].type == Reply::Type::nil);
}

TEST_CASE("another protocol, or a huge announced array, is an outage") {
  for (const char* bytes : {"HTTP/1.1 400 Bad Request\r\n", "*2000000000\r\n"}) {
    Decoder decoder;
    decoder.feed(bytes);
    CHECK_THROWS_AS(decoder.next(), Outage);
  }
}

TEST_CASE("an error that quotes our arguments is cut short") {
  const std::string message = thrown(Exit::unavailable, [] {
    throw_refusal("ERR unknown command 'SCAN', with args beginning with: 'TOKEN'", "Redis", "key");
  });
  CHECK(message.find("TOKEN") == std::string::npos);
}

}  // namespace
}  // namespace wxtoken::redis
