#include "api/reply.hpp"

#include <algorithm>
#include <initializer_list>

#include "api/encoding.hpp"
#include "base/text.hpp"

namespace wxtoken::api {
namespace {

// What the first bytes of a body, or its Content-Type, say that it is.
enum class Kind { unknown, json, html, xml, script_or_form, plain_text, file };

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

Kind kind_of_type(std::string_view content_type) {
  const std::string type = lower_case(trim(content_type.substr(0, content_type.find(';'))));
  if (!contains(type, "/")) return Kind::unknown;
  if (type.starts_with("image/")) return Kind::file;  // SVG too
  if (type.ends_with("/json") || type.ends_with("+json")) return Kind::json;
  if (contains(type, "html")) return Kind::html;
  if (type.ends_with("/xml") || type.ends_with("+xml")) return Kind::xml;
  if (type.ends_with("javascript") || type.ends_with("urlencoded")) return Kind::script_or_form;
  return type == "text/plain" ? Kind::plain_text : Kind::file;
}

// Each test takes several bytes, so that encrypted data hardly ever passes one by chance.
Kind kind_of_start(std::string_view start) {
  if (starts_with_any(start, {"\x89PNG", "\xff\xd8\xff", "GIF8", "RIFF", "%PDF-", "PK\x03\x04", "#!AMR", "#!SILK",
                              "\x02#!SILK", "ID3", "OggS"}) ||
      start.find("ftyp") == 4) {
    return Kind::file;
  }
  const std::string text = lower_case(trim(without_bom(start)));
  if (starts_with_any(text, {"<!doctype html", "<html", "<head", "<body", "<h1", "<title", "<script", "<meta", "<br",
                             "<div", "<center", "<pre>", "<b>", "<p>", "<h2", "<style"}) ||
      (text.starts_with("<!--") && contains(text, "<html"))) {
    return Kind::html;
  }
  if (starts_with_any(text, {"<?xml", "<xml", "<error"})) return Kind::xml;
  const std::string_view name = text.starts_with('{') ? trim(std::string_view(text).substr(1)) : "";
  return name.starts_with('"') && is_visible_ascii(name.substr(0, 4)) ? Kind::json : Kind::unknown;
}

bool is_text(std::string_view start) {
  return std::ranges::none_of(start, [](unsigned char c) { return c < '\t'; });
}

// "errcode", for WeChat.
std::string error_name(const issuer::Provider& provider) {
  return provider.error_at.substr(provider.error_at.rfind('/') + 1);
}

std::optional<Json> json_in(const issuer::Provider& provider, const Spool& body, const std::string& start) {
  if (body.size() <= Spool::piece_size) {
    if (auto json = Json::parse_leniently(start)) return json;
  }
  std::size_t offset = body.read(0, 3).size() - without_bom(body.read(0, 3)).size();
  const auto next_piece = [&] { return body.read(std::exchange(offset, offset + Spool::piece_size)); };
  return Json::skim(next_piece, {provider.error_at, provider.message_at});
}

bool is_file(const issuer::Provider& provider, const net::Response& response, std::string_view start) {
  const Kind looks = kind_of_start(start);
  const Kind declared = kind_of_type(response.content_type);
  if (looks == Kind::file) return true;

  const std::string disposition = lower_case(response.content_disposition);
  if (contains(disposition, "attachment") || contains(disposition, "filename")) {
    // An error that is cut off, or in XML, may have been given the headers of the download.
    const bool is_message = looks == Kind::json || looks == Kind::xml;
    return !(is_message && !provider.error_at.empty() &&
             (contains(start, '"' + error_name(provider) + '"') || contains(start, '<' + error_name(provider) + '>')));
  }
  if (declared != Kind::file || start.empty()) return false;
  // An error after a warning of PHP, in a callback, or in single quotes.
  const bool has_code =
      contains(start, '"' + error_name(provider) + "\":") || contains(start, '\'' + error_name(provider) + "':");
  if (looks == Kind::unknown && provider.errors_are_listed && has_code && is_text(start)) return false;
  if (looks == Kind::xml) return contains(response.content_type, "svg");
  if (looks == Kind::json) return contains(response.content_type, "json");  // one value on each line
  return looks == Kind::unknown;
}

// Whether the API has no way to report an error but the HTTP status. OAuth 2 requires that.
bool status_tells_all(const issuer::Account& account) {
  return account.provider->error_at.empty() || account.provider_name == "oauth2";
}

std::optional<std::string> flaw_of(const issuer::Account& account, const net::Response& response,
                                   std::string_view start) {
  const Kind looks = kind_of_start(start);
  const Kind kind = looks == Kind::unknown ? kind_of_type(response.content_type) : looks;
  if (trim(start).empty()) return status_tells_all(account) ? std::nullopt : std::optional{"empty"};
  if (kind == Kind::html) return "an HTML page";
  if (kind == Kind::xml) return "XML";
  if (kind == Kind::json) return "JSON that is cut off or not valid";
  if (kind != Kind::script_or_form && is_text(start) && status_tells_all(account)) return std::nullopt;
  return "neither a JSON result nor a file";
}

}  // namespace

Content examine(const issuer::Account& account, const net::Response& response, const Spool& body) {
  if (response.status == 204) return {};

  const issuer::Provider& provider = *account.provider;
  std::string start = body.read(0);
  if (const auto text = as_utf8(Spool(start))) start = text->read(0, text->size());

  // Whatever the headers say: WeChat sends some errors with the type of the picture that was asked for.
  const std::optional<Json> json = json_in(provider, body, start);
  if (json && (json->is_object() || !provider.errors_are_listed)) return {.json = *json};

  constexpr std::size_t telling_bytes = 1024;
  start.resize(std::min(start.size(), telling_bytes));
  if (is_file(provider, response, start)) return {};
  return {.flaw = json ? "JSON, but not an object" : flaw_of(account, response, start)};
}

}  // namespace wxtoken::api
