#include "support/web_server.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "support/json.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* shipped_script = "/etc/wxtoken/wxtoken.cgi";

// Throws if `from` is missing, so that no test runs with the real address still in place.
void substitute(std::string& text, const std::string& from, const std::string& to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) throw std::runtime_error("a shipped file no longer has " + from);
  for (; at != std::string::npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
}

// Removes the `#` from each setting that starts with `start`, and from the rest of its block.
void turn_on(std::string& site, const std::string& start) {
  Strings all = lines(site);
  bool in_block = false;
  for (std::string& line : all) {
    if (!in_block && !contains(line, "#" + start)) continue;
    in_block = in_block ? !line.ends_with("#}") : line.ends_with('{');
    line.erase(line.find('#'), 1);
  }
  site = join(all, "\n") + "\n";
}

std::string unit_setting(const std::string& unit, const std::string& name) {
  for (const std::string& line : lines(read_file(source_path("etc/systemd/" + unit)))) {
    if (line.starts_with(name + "=")) return line.substr(name.size() + 1);
  }
  throw std::runtime_error(unit + " has no " + name);
}

std::map<std::string, std::string> headers_of(const WebRequest& request) {
  std::map<std::string, std::string> headers = request.headers;
  if (!request.key.empty()) headers.emplace("Authorization", "Bearer " + request.key);
  return headers;
}

}  // namespace

std::string client_config(const Strings& apps, const std::string& name, const std::string& key) {
  Strings quoted(apps.size());
  std::ranges::transform(apps, quoted.begin(), quote);
  return "[clients." + name + "]\n" + setting("key", key) + "apps = [" + join(quoted, ", ") + "]\n";
}

WebRequest token_request(const std::string& app, const std::string& key) {
  return {.target = "/token/" + app, .key = key};
}

WebRequest report_request(const std::string& token, const std::string& app) {
  return {.method = "POST", .target = "/token/" + app, .key = client_key, .body = token};
}

WebRequest classic_request(const std::string& appid, const std::string& key) {
  return {.target = "/cgi-bin/token?grant_type=client_credential&appid=" + appid + "&secret=" + key};
}

WebRequest stable_request(const std::string& appid, const std::string& key, bool force) {
  return {.method = "POST",
          .target = "/cgi-bin/stable_token",
          .body = R"({"grant_type":"client_credential","appid":)" + quote(appid) + R"(,"secret":)" + quote(key) +
                  R"(,"force_refresh":)" + (force ? "true}" : "false}")};
}

WebRequest wecom_request(const std::string& corpid, const std::string& key) {
  return {.target = "/cgi-bin/gettoken?corpid=" + corpid + "&corpsecret=" + key};
}

std::string token_in(const HttpReply& reply) { return Json(reply.body).text("/access_token"); }

HttpReply parse_response(const std::string& text) {
  const std::size_t end = text.find("\r\n\r\n");
  if (end == std::string::npos) throw std::runtime_error("not a response: " + text);
  HttpReply reply{.body = text.substr(end + 4), .status = std::stoi(text.substr(text.find(' ')))};
  for (const std::string& line : lines(text.substr(0, end + 2))) {
    const std::size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    reply.headers[lower_case(line.substr(0, colon))] += line.substr(colon + 2, line.size() - colon - 3);
  }
  reply.content_type = reply.headers["content-type"];
  return reply;
}

std::map<std::string, std::string> cgi_variables(const WebRequest& request) {
  const std::size_t mark = request.target.find('?');
  std::map<std::string, std::string> variables{
      {"GATEWAY_INTERFACE", "CGI/1.1"},
      {"REQUEST_METHOD", request.method},
      {"PATH_INFO", form_decode(request.target.substr(0, mark))},
      {"QUERY_STRING", mark == std::string::npos ? "" : request.target.substr(mark + 1)},
      {"CONTENT_LENGTH", request.body.empty() ? "" : std::to_string(request.body.size())}};
  for (const auto& [header, value] : headers_of(request)) {
    std::string name = "HTTP_";
    for (const char c : header) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
    variables[name] = value;
  }
  return variables;
}

Result run_cgi(const Host& host, const WebRequest& request) {
  return host.run({"cgi"}, {.input = request.body, .env = cgi_variables(request)});
}

HttpReply ask_cgi(const Host& host, const WebRequest& request) {
  const Result result = run_cgi(host, request);
  if (result.status != 0) throw std::runtime_error("wxtoken cgi failed: " + result.err);
  return parse_response(result.out);
}

WebServer::WebServer(const Host& host, WebOptions options) : options_(std::move(options)) {
  start_fcgiwrap(host);
  start_nginx();
}

void WebServer::start_fcgiwrap(const Host& host) {
  const std::string script = dir_.path("wxtoken.cgi");
  if (options_.script.empty()) {
    std::filesystem::copy_file(source_path("etc/cgi/wxtoken.cgi"), script);
  } else {
    write_file(dir_.path("script"), options_.script);
    // Had this process written it, a child that another thread forks could still hold it open for writing.
    output_of({"install", "-m", "755", dir_.path("script"), script});
  }
  std::filesystem::create_symlink(std::filesystem::absolute(host.command({}).front()), dir_.path("wxtoken"));

  std::string command = unit_setting("wxtoken-cgi.service", "ExecStart");
  substitute(command, shipped_script, script);
  const std::string socket = dir_.path("cgi.sock");
  fcgiwrap_.emplace(concat(split(command, ' '), {"-s", "unix:" + socket}),
                    RunOptions{.env = {{"PATH", dir_.path()}, {"WXTOKEN_CONFIG", host.config_file()}}});
  wait_for("fcgiwrap to listen", [&] {
    if (!fcgiwrap_->running()) throw std::runtime_error("fcgiwrap did not start: " + fcgiwrap_->err());
    return std::ranges::any_of(lines(read_file("/proc/net/unix")), [&](const std::string& line) {
      return line.ends_with(socket) && contains(line, " 00010000 ");  // the flag of a listening socket
    });
  });
}

std::string WebServer::site() const {
  std::string site = read_file(source_path("etc/nginx/wxtoken.conf"));
  substitute(site, shipped_script, dir_.path("wxtoken.cgi"));
  substitute(site, unit_setting("wxtoken-cgi.socket", "ListenStream"), dir_.path("cgi.sock"));
  substitute(site, "/var/log/nginx", dir_.path("logs"));
  substitute(site, "listen 443 ssl", "listen " + loopback(port_) + (options_.tls ? " ssl" : ""));
  if (options_.tls) {
    substitute(site, "/etc/ssl/certs/tokens.example.com.pem", options_.tls->cert_file);
    substitute(site, "/etc/ssl/private/tokens.example.com.key", options_.tls->key_file);
  } else {
    substitute(site, " ssl_certificate", " #ssl_certificate");
  }
  if (!options_.pass_to.empty()) {
    substitute(site, "https://api.weixin.qq.com", options_.pass_to);
    substitute(site, "192.0.2.0/24", options_.pass_for);
    if (!options_.pass_ca_file.empty()) substitute(site, "/etc/ssl/certs/ca-certificates.crt", options_.pass_ca_file);
    turn_on(site, "location ~ ^/");
  }
  if (!options_.mirror_to.empty()) {
    substitute(site, "http://127.0.0.1:8080/wechat/events", options_.mirror_to);
    turn_on(site, "mirror");
    turn_on(site, "location = /push-copy");
  }
  if (options_.rate_limit) turn_on(site, "limit_req");
  return site;
}

void WebServer::start_nginx() {
  write_file(dir_.path("site.conf"), site());
  write_file(dir_.path("logs/error.log"), "");
  std::string config =
      "daemon off; master_process off; pid nginx.pid; error_log logs/error.log info; events {}\n"
      "http { access_log logs/access.log; include site.conf;\n";
  for (const char* use : {"client_body", "fastcgi", "proxy", "scgi", "uwsgi"}) {
    config += std::string(use) + "_temp_path " + use + ";\n";
  }
  write_file(dir_.path("nginx.conf"), config + "}\n");
  nginx_.emplace(Strings{"nginx", "-p", dir_.path(), "-c", dir_.path("nginx.conf"), "-e", "logs/error.log"});
  wait_for("nginx to listen", [this] {
    if (!nginx_->running()) throw std::runtime_error("nginx did not start: " + nginx_logs());
    return static_cast<bool>(connect_to(port_));
  });
}

HttpReply WebServer::send(const WebRequest& request) const {
  std::string text = request.method + " " + request.target + " HTTP/1.0\r\n";
  for (const auto& [name, value] : headers_of(request)) text.append(name).append(": ").append(value).append("\r\n");
  if (request.method == "POST") text += "Content-Length: " + std::to_string(request.body.size()) + "\r\n";
  const Descriptor socket = connect_to(port_);
  send_all(socket, text + "\r\n" + request.body);
  std::string response;
  for (std::string piece; !(piece = receive_some(socket)).empty();) response += piece;
  return parse_response(response);
}

std::string WebServer::nginx_logs() const {
  std::string text = nginx_ ? nginx_->err() : "";
  for (const std::string& file : files_under(dir_.path("logs"))) text += read_file(file);
  return text;
}

}  // namespace wxtoken::test
