#include "notify/robot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "issuer/reason.hpp"
#include "net/url.hpp"

namespace wxtoken::notify {
namespace {

constexpr std::size_t longest_read = 4096;
constexpr std::size_t longest_shown = 200;
constexpr std::string_view usual_advice = "check the URL, and that the robot is still in its group";

struct Advice {
  Format format;
  std::string_view code;
  std::string_view text;
};

constexpr std::string_view allow_us = "give the robot the keyword wxtoken or this host's address, and no signature";
constexpr std::string_view too_busy = "the robot gets too many messages, so give wxtoken one of its own";
constexpr auto advice_by_code = std::to_array<Advice>({
    {Format::wecom, "45009", too_busy},
    {Format::dingtalk, "310000", allow_us},
    {Format::dingtalk, "410100", too_busy},
    {Format::feishu, "19021", allow_us},
    {Format::feishu, "19022", allow_us},
    {Format::feishu, "19024", allow_us},
    {Format::feishu, "11232", too_busy},
});

std::string_view advice_for(Format format, std::string_view code) {
  const auto* found = std::ranges::find_if(
      advice_by_code, [&](const Advice& advice) { return advice.format == format && advice.code == code; });
  return found == advice_by_code.end() ? usual_advice : found->text;
}

// The key may be in the host's name, the path or the query, and a reply may quote it alone.
std::string without_url(std::string text, const Secret& url) {
  constexpr std::size_t shortest_key = 6;
  text = issuer::redacted(std::move(text), {.secret = url});
  std::string pieces = url.reveal().substr(url.reveal().find("//"));
  std::ranges::replace_if(pieces, [](char c) { return contains(":?&=", {&c, 1}); }, '/');
  for (const std::string_view piece : split(pieces, '/')) {
    if (piece.size() < shortest_key) continue;
    text = replace_all(replace_all(text, piece, "***"), net::percent_decode(piece).value_or(""), "***");
  }
  return text;
}

// The first of these members that the reply has, as text.
std::optional<std::string> member_of(const Json& reply, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (!reply[name].is_null()) return reply[name].string().value_or(reply[name].dump());
  }
  return std::nullopt;
}

// Feishu's older replies have `StatusCode`. To a receiver that is no robot, `code` may mean anything.
std::optional<std::string> code_in(Format format, const Json& reply) {
  return format == Format::feishu ? member_of(reply, {"code", "StatusCode", "errcode"}) : member_of(reply, {"errcode"});
}

// Whether a reply with a good HTTP status, and no error code, means that the message has arrived.
bool needs_no_code(Format format, std::string_view body, const Json& reply) {
  if (format != Format::slack) return format == Format::json;
  return body.empty() || body == "ok" || (reply.is_object() && reply["ok"].boolean().value_or(true));
}

}  // namespace

// WeCom takes 2,048 bytes of text, and Slack advises 4,000 characters. DingTalk and Feishu take a body of 20,000 bytes,
// which nobody wants to read on a phone.
TextRules text_rules(Format format) {
  return {.max_bytes = format == Format::wecom ? 2048U : 4000U, .has_entities = format == Format::slack};
}

Json body_of(Format format, const Message& message) {
  switch (format) {
    case Format::wecom:
    case Format::dingtalk:
      return Json::object({{"msgtype", "text"}, {"text", Json::object({{"content", message.text}})}});
    case Format::feishu:
      return Json::object({{"msg_type", "text"}, {"content", Json::object({{"text", message.text}})}});
    case Format::slack:
      return Json::object({{"text", message.text}});
    case Format::json:
      break;
  }
  return Json::object({{"state", name_of(message.level)}, {"host", message.host}, {"text", message.text}});
}

std::optional<std::string> refusal_in(Format format, const net::Response& response, const Secret& url) {
  if (response.delivery != net::Response::Delivery::answered) return without_url(response.trouble, url);
  const std::string_view body = trim(response.body);
  const Json reply = Json::parse_leniently(body).value_or(Json{});
  const std::optional<std::string> code = code_in(format, reply);
  const bool good_status = response.status / 100 == 2;
  if (good_status && (code ? *code == "0" : needs_no_code(format, body, reply))) return std::nullopt;

  std::string said = member_of(reply, {"errmsg", "msg", "StatusMessage", "error"}).value_or("");
  if (format == Format::slack && reply.is_null() && !body.starts_with('<')) said = body;
  if (code) said = fmt::format("error {}{}{}", *code, said.empty() ? "" : ", ", said);
  if (said.empty() && good_status) return "the reply is not that of such a robot: check the URL and `format`";
  said = abbreviate(printable(without_url(said.substr(0, longest_read), url)), longest_shown);
  return fmt::format("it answered HTTP {}{}: {}", response.status, said.empty() ? "" : " (" + said + ")",
                     advice_for(format, code.value_or("")));
}

}  // namespace wxtoken::notify
