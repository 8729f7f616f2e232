#include <doctest/doctest.h>

#include <random>

#include "base/text.hpp"
#include "notify/decide.hpp"
#include "notify/robot.hpp"

namespace wxtoken::notify {
namespace {

constexpr StoreTime start{std::chrono::days{20'000}};

// One run on one host, about one problem.
struct Step {
  int minute;
  char host;
  char sees;         // 'w' or 'c', in upper case if it is local; '.' that all is well; '?' nothing of this subject
  std::string says;  // the label of the line that it posts
  int age = 0;       // of its view, in minutes
};

View view_in(const Step& step) {
  View view{.witness = {step.host}, .at = start + std::chrono::minutes{step.minute - step.age}};
  if (step.sees == '?') return view;
  view.checked = {"app"};
  if (step.sees == '.') {
    view.sound = {"app"};
  } else {
    const bool is_grave = step.sees == 'c' || step.sees == 'C';
    view.problems = {{.subject = "app",
                      .cause = "issuer",
                      .name = "shop",
                      .level = is_grave ? Level::critical : Level::warning,
                      .local = step.sees == 'W' || step.sees == 'C'}};
  }
  return view;
}

std::string label_in(const std::vector<Entry>& news) {
  if (news.empty()) return "";
  const std::string text = compose(news, "host", {2048}).text;
  const std::string_view line = split(text, '\n').at(1);
  return std::string(line.substr(0, line.find(':')));
}

TEST_CASE("alerts: what is new, worse, over and due again") {
  const std::vector<std::pair<std::string, std::vector<Step>>> stories{
      {"critical is told at once, and once", {{0, 'a', 'c', "critical"}, {0, 'b', 'c', ""}, {1, 'a', 'c', ""}}},
      {"a warning waits for a host's second run", {{0, 'a', 'w', ""}, {0, 'b', 'w', ""}, {1, 'b', 'w', "warning"}}},
      {"the runs must be in a row", {{0, 'a', 'w', ""}, {0, 'b', '.', ""}, {1, 'a', 'w', ""}}},
      {"worse is told, and better is not",
       {{0, 'a', 'w', ""},
        {1, 'a', 'w', "warning"},
        {2, 'b', 'c', "now critical"},
        {3, 'a', 'w', ""},
        {4, 'a', 'c', ""}}},
      {"hourly, as it then is",
       {{0, 'a', 'c', "critical"}, {59, 'a', 'c', ""}, {60, 'b', 'w', "still warning"}, {61, 'a', 'w', ""}}},
      {"no reminder from a host that cannot see it", {{0, 'a', 'c', "critical"}, {61, 'b', '?', ""}}},
      {"any host ends a shared problem",
       {{0, 'a', 'c', "critical"}, {1, 'b', '.', "over"}, {1, 'a', '.', ""}, {2, 'a', 'c', "critical"}}},
      {"only its host ends a local one", {{0, 'a', 'C', "critical"}, {1, 'b', '.', ""}, {2, 'a', '.', "over"}}},
      {"and the last of several hosts",
       {{0, 'a', 'C', "critical"}, {0, 'b', 'C', ""}, {1, 'a', '.', ""}, {1, 'b', '.', "over"}}},
      {"a host that is gone is forgotten in silence",
       {{0, 'a', 'C', "critical"}, {200, 'b', '.', ""}, {201, 'b', 'C', "critical"}}},
      {"an old view does not end a problem", {{5, 'a', 'c', "critical"}, {5, 'b', '.', "", 1}}},
      {"nor bring one back", {{0, 'a', 'c', "critical"}, {5, 'a', '.', "over"}, {5, 'b', 'c', "", 1}}},
  };
  for (const auto& story : stories) {
    Record record;
    for (const Step& step : story.second) {
      INFO(story.first, ": minute ", step.minute, " on ", step.host);
      const StoreTime now = start + std::chrono::minutes{step.minute};
      record = with_view(record, view_in(step), now);
      CHECK(label_in(news_in(record)) == step.says);
      record = posted(record, "", news_in(record), std::nullopt, now);
    }
  }
}

TEST_CASE("alerts: news has one sender at a time, and stays until it is accepted") {
  CHECK_FALSE(claimed({}, "a", 7s, start));
  const Record held = claimed(with_view({}, view_in({0, 'a', 'c'}), start), "a", 7s, start).value();
  const std::vector<Entry> news = news_in(held);

  CHECK_FALSE(claimed(held, "b", 7s, start + 6s));
  CHECK(claimed(held, "b", 7s, start + 7s));
  CHECK(claimed(posted(held, "a", news, Failure{"a", "refused"}, start), "b", 7s, start));
  CHECK_FALSE(claimed(posted(held, "a", news, std::nullopt, start), "b", 7s, start));

  const Record ended_meanwhile = with_view(held, view_in({0, 'b', '.'}), start);
  CHECK(label_in(news_in(posted(ended_meanwhile, "a", news, std::nullopt, start))) == "over");
}

TEST_CASE("alerts: a record does not grow with hosts or with time") {
  Record record;
  for (char host = 'A'; host <= 'z'; ++host) record = with_view(record, view_in({0, host, 'c'}), start);
  CHECK(record.entries.at(0).witnesses.size() <= 16);

  record = with_view(record, view_in({0, 'a', '.'}), start);
  record = posted(record, "", news_in(record), std::nullopt, start);
  CHECK(with_view(record, {}, start + 11min).entries.empty());
}

TEST_CASE("alerts: any news fits, mentions nobody, and begins with its gravest problem") {
  std::mt19937 dice(1);
  const std::vector<std::string> pieces{"@all", "<!here>", "&", "商", "\xff", "\n", "\"", "x", std::string(300, 'y')};
  const auto text = [&] {
    std::string result = "t";
    for (auto count = dice() % 12; count > 0; --count) result += pieces[dice() % pieces.size()];
    return result;
  };
  for (int round = 0; round < 100; ++round) {
    std::vector<Entry> news(dice() % 40, {.cause = "timer", .news = News::over});
    news.resize(news.size() + (dice() % 40), {.cause = "issuer", .level = Level::warning, .news = News::still});
    news.resize(news.size() + 1 + (dice() % 4), {.cause = "network", .level = Level::critical, .news = News::fresh});
    for (Entry& entry : news) {
      entry.name = text();
      entry.text = text();
      entry.errcode = std::to_string(dice() % 5);
    }
    const TextRules rules = text_rules(round % 2 == 0 ? Format::wecom : Format::slack);
    const std::string message = compose(news, text(), rules).text;

    INFO(message);
    CHECK(message.size() <= rules.max_bytes);
    CHECK(is_utf8(message));
    CHECK(message.find_first_of("@<>") == std::string::npos);
    CHECK(message.starts_with("wxtoken critical on t"));
    CHECK(split(message, '\n').at(1).starts_with("critical: t"));
  }
}

TEST_CASE("alerts: which replies mean that a message has arrived") {
  using enum Format;
  struct Case {
    Format format;
    long status;
    std::string body;
    std::string refusal;  // a part of it; empty if accepted
  };
  const std::vector<Case> cases{
      {wecom, 200, R"({"errcode":0,"errmsg":"ok"})", ""},
      {wecom, 200, R"({"errcode":45009,"errmsg":"api freq out of limit"})", "too many messages"},
      {wecom, 200, "", "not that of such a robot"},
      {wecom, 502, R"({"errcode":0})", "HTTP 502"},
      {dingtalk, 200, R"({"errcode":"0"})", ""},
      {dingtalk, 200, R"({"errcode":310000,"errmsg":"keywords not in content"})", "keyword wxtoken"},
      {feishu, 200, R"({"code":0,"msg":"success"})", ""},
      {feishu, 200, R"({"StatusCode":0})", ""},
      {feishu, 200, R"({"code":19001,"msg":"token hook-key is invalid"})", "token *** is invalid"},
      {slack, 200, "ok", ""},
      {slack, 200, R"({"ok":false,"error":"no_text"})", "no_text"},
      {slack, 410, "channel_is_archived", "channel_is_archived"},
      {slack, 302, "", "HTTP 302"},
      {json, 204, "", ""},
      {json, 200, R"({"code":200})", ""},
      {json, 200, R"({"errcode":40008})", "40008"},
  };
  for (const Case& one : cases) {
    const auto refusal =
        refusal_in(one.format, {.status = one.status, .body = one.body}, Secret{"https://robot.test/hook-key"});
    INFO(one.body, " gives ", refusal.value_or("nothing"));
    CHECK(refusal.has_value() != one.refusal.empty());
    CHECK(contains(refusal.value_or(""), one.refusal));
  }
}

}  // namespace
}  // namespace wxtoken::notify
