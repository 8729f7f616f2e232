#include "support/fake_robot.hpp"

#include <map>

#include "support/config_text.hpp"
#include "support/json.hpp"

namespace wxtoken::test {
namespace {

struct Dialect {
  std::string type_at;  // where "text" must stand
  std::string text_at;
  std::size_t max_text;
  std::string accepted;
  int refusal_status;
  std::string refusal;  // the reason goes where the $ is
};

const Dialect& dialect_of(const std::string& format) {
  static const std::map<std::string, Dialect> dialects{
      {"wecom",
       {"/msgtype", "/text/content", 2048, R"({"errcode":0,"errmsg":"ok"})", 200, R"({"errcode":93000,"errmsg":"$"})"}},
      {"dingtalk",
       {"/msgtype", "/text/content", 10'000, R"({"errcode":0,"errmsg":"ok"})", 200,
        R"({"errcode":310000,"errmsg":"$"})"}},
      {"feishu",
       {"/msg_type", "/content/text", 10'000, R"({"code":0,"data":{},"msg":"success"})", 200,
        R"({"code":19024,"msg":"$"})"}},
      {"slack", {"", "/text", 4000, "ok", 404, "no_service $"}},
      {"json", {"", "/text", 10'000, "", 500, "$"}}};
  return dialects.at(format);
}

}  // namespace

FakeRobot::FakeRobot(std::string format)
    : format_(std::move(format)),
      server_(port_, std::nullopt, [this](const HttpRequest& request) { return serve(request); }) {}

std::string FakeRobot::config() const { return "[[notify]]\n" + setting("format", format_) + setting("url", url()); }

Strings FakeRobot::texts() const {
  const std::scoped_lock lock(mutex_);
  return texts_;
}

Strings FakeRobot::states() const {
  Strings states = texts();
  for (std::string& text : states) text = text.substr(0, text.find(" on "));
  return states;
}

Strings FakeRobot::bodies() const {
  const std::scoped_lock lock(mutex_);
  return bodies_;
}

void FakeRobot::refuse(std::optional<HttpReply> reply) {
  const std::scoped_lock lock(mutex_);
  refusal_ = std::move(reply).value_or(refusal());
}

void FakeRobot::heal() {
  const std::scoped_lock lock(mutex_);
  refusal_.reset();
}

void FakeRobot::hold() {
  const std::scoped_lock lock(mutex_);
  holds_ = true;
}

void FakeRobot::release() {
  const std::scoped_lock lock(mutex_);
  holds_ = false;
  released_.notify_all();
}

HttpReply FakeRobot::refusal() const {
  const Dialect& dialect = dialect_of(format_);
  std::string body = dialect.refusal;
  body.replace(body.find('$'), 1, "not for " + url() + " with " + robot_key);
  return {.body = body, .status = dialect.refusal_status};
}

HttpReply FakeRobot::serve(const HttpRequest& request) {
  std::unique_lock lock(mutex_);
  bodies_.push_back(request.body);
  if (refusal_) return *refusal_;

  const Dialect& dialect = dialect_of(format_);
  const Json body(request.body);
  const bool is_json = request.method == "POST" && request.header("content-type") == "application/json" && body.valid();
  if (!is_json || request.param("key") != robot_key) return refusal();
  if (!dialect.type_at.empty() && body.text_or_empty(dialect.type_at) != "text") return refusal();
  const std::string text = body.text_or_empty(dialect.text_at);
  if (!text.starts_with("wxtoken") || text.size() > dialect.max_text) return refusal();

  texts_.push_back(text);
  released_.wait(lock, [&] { return !holds_; });
  return {.body = dialect.accepted};
}

}  // namespace wxtoken::test
