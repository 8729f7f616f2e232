#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "platform/codes.hpp"
#include "platform/records.hpp"
#include "platform/xml.hpp"
#include "store/fields.hpp"

namespace wxtoken::platform {
namespace {

// Few different values, so that ties are common.
class News {
 public:
  explicit News(unsigned seed) : random_(seed) {}

  Roster roster() {
    return {{{.appid = word(),
              .authorized = {time(), time()},
              .left = {time(), time()},
              .refresh_token = Secret{word()},
              .version = time(),
              .invalid = time(),
              .checked = time(),
              .revoked = time(),
              .revoked_seen = time()}}};
  }

  Inbox inbox() {
    const std::string code = word();
    return {.tickets = {{Secret{word()}, {time(), time()}}},
            .codes = {{.id = code,
                       .value = Secret{number() == 0 ? "" : code},
                       .made = {time(), time()},
                       .attempts = number(),
                       .failures = number(),
                       .tried_at = time(),
                       .tried_by = word(),
                       .exchanged = number() == 0}}};
  }

  std::mt19937& random() { return random_; }

 private:
  std::int64_t number() { return static_cast<std::int64_t>(random_() % 4); }
  StoreTime time() { return StoreTime{number() * 1s}; }
  std::string word() { return std::to_string(number()); }

  std::mt19937 random_;
};

template <class Record>
void check_any_order(Record (News::*make)()) {
  const auto all_of = [](const std::vector<Record>& pieces) {
    Record all;
    for (const Record& piece : pieces) all = merged(piece, all);
    return store::to_json(all).dump();
  };
  for (unsigned seed = 0; seed < 200; ++seed) {
    INFO("seed ", seed);
    News news(seed);
    std::vector<Record> pieces(8);
    std::ranges::generate(pieces, [&] { return (news.*make)(); });
    const std::string expected = all_of(pieces);

    pieces.push_back(merged(pieces[0], pieces[1]));
    std::ranges::shuffle(pieces, news.random());
    REQUIRE(all_of(pieces) == expected);
  }
}

TEST_CASE("news about merchants gives the same roster in any order, also when it is repeated") {
  check_any_order(&News::roster);
}

TEST_CASE("pushes give the same inbox in any order, also when they are repeated") { check_any_order(&News::inbox); }

TEST_CASE("the inbox does not grow with time") {
  Inbox inbox;
  for (int push = 1; push <= 1000; ++push) {
    const StoreTime now{push * 10min};
    const std::string text = std::to_string(push);
    inbox = merged(inbox, {.tickets = {{Secret{text}, {now, now}}}, .codes = {{.id = text, .made = {now, now}}}});
  }
  CHECK(inbox.ticket().value == Secret{"1000"});
  CHECK(inbox.tickets.size() + inbox.codes.size() < 50);
}

TEST_CASE("a code that keeps failing is sent fewer than 20 times in its hour, however often ticks run") {
  Code code{.value = Secret{"code"}};
  for (StoreTime now; now < StoreTime{1h}; now += 1s) {
    if (!is_due(code, /*eager=*/false, now)) continue;
    code.failures = ++code.attempts;
    code.tried_at = now;
  }
  CHECK(code.attempts > 10);
  CHECK(code.attempts < 20);
}

TEST_CASE("XML gives the text of the root's children, however it is written") {
  const XmlFields expected{{"A", "1 & 商户"}, {"B", ""}};
  for (const char* xml : {"<xml><A><![CDATA[1 & 商户]]></A><B/></xml>",
                          "\r\n<?xml version='1.0' encoding='GBK'?>\r\n<xml>\r\n<A> 1 &amp; 商户 </A><B></B></xml>\r\n",
                          "\xEF\xBB\xBF<xml><A>&#49;<![CDATA[ & ]]><!-- note -->商户</A><B><A>inner</A></B></xml>",
                          "<xml><B/><A>1 &amp; 商户</A><A>second</A></xml>"}) {
    INFO(xml);
    CHECK(xml_fields(xml) == expected);
  }
}

TEST_CASE("XML that is broken, or could define entities, has no fields") {
  for (const char* xml : {"", "text", "<xml><A>1</A>", "<xml><A>1</A><B>&b;</B></xml>",
                          "<!DOCTYPE xml [<!ENTITY a '1'>]><xml><A>&a;</A></xml>"}) {
    INFO(xml);
    CHECK(xml_fields(xml).empty());
  }
}

}  // namespace
}  // namespace wxtoken::platform
