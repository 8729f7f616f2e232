#include "issuer/reason.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "net/address.hpp"
#include "net/url.hpp"

namespace wxtoken::issuer {
namespace {

constexpr std::size_t longest_read = 4096;
constexpr std::size_t longest_shown = 300;

constexpr std::array usual_places{
    "/error_description", "/errorSummary",     "/errmsg",   "/error_msg", "/error_message", "/errorMessage",
    "/error/message",     "/errors/0/message", "/message",  "/msg",       "/detail",        "/description",
    "/Message",           "/errMsg",           "/errorMsg", "/err_msg",   "/err_tips",      "/error_summary",
    "/data/description",  "/errors/0/detail",  "/errors/0", "/reason",    "/title"};

// The run of `alphabet` that follows `marker`.
std::string after(std::string_view text, std::string_view marker, std::string_view alphabet) {
  const auto at = text.find(marker);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + marker.size());
  return std::string(text.substr(0, text.find_first_not_of(alphabet)));
}

std::string caller_ip(std::string_view message) {
  for (const std::string_view marker : {"invalid ip ", "requestIP: ", "from ip: "}) {
    std::string ip = after(message, marker, "0123456789abcdef.:");
    if (net::is_ip_literal(ip)) return ip;
  }
  return "";
}

// Whether a run of a token's characters may be a secret. A long one that reads as words is a URL's path or an error's
// name.
bool may_be_secret(std::string_view run) {
  constexpr std::size_t shortest_secret = 28;
  const auto count = [&](auto is_kind) { return static_cast<std::size_t>(std::ranges::count_if(run, is_kind)); };
  const std::size_t digits = count([](char c) { return c >= '0' && c <= '9'; });
  const std::size_t capitals = count([](char c) { return c >= 'A' && c <= 'Z'; });
  const std::size_t joints = count([](char c) { return c == '_' || c == '-' || c == '/'; });
  const bool reads_as_words = digits == 0 && capitals + joints >= 3 && capitals <= run.size() / 5;
  return run.size() >= shortest_secret && !reads_as_words;
}

std::string words_in(const Exchange& exchange, const Json& body) {
  const auto at = [&](const std::string& pointer) { return body.at(pointer).string().value_or(""); };
  const Provider& provider = exchange.provider;
  if (!at(provider.message_at).empty()) return at(provider.message_at);
  for (const char* pointer : usual_places) {
    if (!at(pointer).empty()) return at(pointer);
  }
  if (provider.error_at != "/error" && !at("/error").empty()) return at("/error");

  // A success that is not JSON may hold the token in a form that we do not know.
  const std::string_view text = trim(exchange.response.body);
  const bool is_plain = text.size() <= longest_read && text.find_first_of("<{[") != 0 && is_utf8(text);
  return exchange.response.status >= 400 && is_plain ? std::string(text) : "";
}

}  // namespace

std::string redacted(std::string text, const Credentials& credentials) {
  for (const Secret* secret : {&credentials.secret, &credentials.token, &credentials.input}) {
    const std::string& plain = secret->reveal();
    const std::string quoted = Json(plain).dump();
    const std::string escaped = net::percent_encode(plain);
    for (const auto& form : {plain, quoted.substr(1, quoted.size() - 2), escaped, replace_all(escaped, "%20", "+")}) {
      text = replace_all(text, form, "***");
    }
  }
  const auto in_token = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-+/=%", {&c, 1});
  };
  std::string result;
  for (auto begin = text.begin(); begin != text.end();) {
    const auto end = std::find_if_not(std::next(begin), in_token(*begin) ? text.end() : std::next(begin), in_token);
    const std::string_view run(begin, end);
    result += may_be_secret(run) || result.ends_with("Basic ") ? "***" : run;
    begin = end;
  }
  return result;
}

Reason reason_in(const Exchange& exchange, const Json& body) {
  std::string text = redacted(words_in(exchange, body), exchange.credentials).substr(0, longest_read);
  Reason reason{.rid = after(text, "rid: ", "0123456789abcdef-"), .ip = caller_ip(text)};
  if (!reason.rid.empty()) text = replace_all(text, "rid: " + reason.rid, "");
  text = replace_all(replace_all(text, "\r", ""), "\n", " ");
  text.erase(text.find_last_not_of(", ") + 1);
  reason.text = abbreviate(text, longest_shown);
  return reason;
}

}  // namespace wxtoken::issuer
