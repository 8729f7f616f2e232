#include "redis/url.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/pasted.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "net/url.hpp"

namespace wxtoken::redis {
namespace {

using Shape = Options::Shape;

constexpr auto npos = std::string_view::npos;

[[noreturn]] void refuse(const std::string& flaw) { throw Error(Exit::config, flaw); }

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Cuts `text` at the first `separator`, and returns what followed it.
std::string_view split_off(std::string_view& text, std::string_view separator) {
  const auto at = std::min(text.find(separator), text.size());
  const std::string_view rest = text.substr(std::min(at + separator.size(), text.size()));
  text = text.substr(0, at);
  return rest;
}

std::string decoded(std::string_view text, std::string_view part) {
  auto plain = net::percent_decode(text);
  if (!plain) refuse(fmt::format("has a % without two hex digits in its {}: write it as %25", part));
  return std::move(*plain);
}

struct Scheme {
  Shape shape = Shape::single;
  bool tls = false;
  bool unix_socket = false;
};

// A scheme is words joined by + or -, as in rediss+sentinel or redis-socket.
Scheme parse_scheme(std::string_view text) {
  Scheme scheme;
  const std::string words = replace_all(lower_case(text), "-", "+");
  for (const std::string_view word : split(words, '+')) {
    if (is_one_of(word, {"rediss", "valkeys", "tls", "ssl"})) {
      scheme.tls = true;
    } else if (is_one_of(word, {"unix", "socket"})) {
      scheme.unix_socket = true;
    } else if (is_one_of(word, {"sentinel", "cluster"})) {
      scheme.shape = word == "sentinel" ? Shape::sentinel : Shape::cluster;
    } else if (!is_one_of(word, {"redis", "valkey", "tcp"})) {
      const bool is_word = words.find_first_not_of("abcdefghijklmnopqrstuvwxyz+") == npos;
      refuse(fmt::format("has the unknown scheme {}: start it with redis://, rediss:// for TLS, or unix://",
                         is_word ? quote_argument(text) : "(not shown: it may be a secret)"));
    }
  }
  if (scheme.unix_socket && (scheme.tls || scheme.shape != Shape::single)) {
    refuse("has a scheme that mixes a Unix socket with TLS, Sentinel or Cluster: use unix:// alone");
  }
  return scheme;
}

// Takes the scheme off `url`. Consoles also show a bare HOST:PORT, and some clients write unix:/PATH.
Scheme take_scheme(std::string_view& url) {
  if (url.starts_with("redis-cli ") || url.starts_with("valkey-cli ")) {
    refuse("is a whole command line: give only its URL, with rediss:// in place of --tls");
  }
  if (contains(url, "://")) {
    std::string_view scheme = url;
    url = split_off(scheme, "://");
    return parse_scheme(scheme);
  }
  if (url.starts_with("unix:/")) url.remove_prefix(url.find('/'));
  if (url.starts_with('/')) return {.unix_socket = true};
  if (contains(lower_case(url), ",password=")) {
    refuse("is a .NET connection string: write it as rediss://:PASSWORD@HOST:PORT, or redis:// without TLS");
  }
  if (!net::parse_address(url, 0)) refuse("has no scheme: it must look like redis://[:PASSWORD@]HOST[:PORT][/DB]");
  return {};
}

SecretSource password_of(std::string text) {
  return text.empty() ? SecretSource{} : SecretSource{SecretSource::Kind::literal, Secret{std::move(text)}, true};
}

// Takes "user:password@", ":password@", or a bare "password@" as redis-cli reads it, off `rest`. It ends at the last
// `@`, because people paste passwords that hold one. But a socket's path, or a password in the query, may hold one too.
Login take_login(std::string_view& rest, const Scheme& scheme) {
  const auto query = rest.find('?');
  const bool password_in_query = contains(rest.substr(std::min(query, rest.size())), "password=");
  const auto at = rest.rfind('@', password_in_query ? query : npos);
  if (at == npos || (scheme.unix_socket && rest.starts_with('/'))) return {};
  const std::string_view login = rest.substr(0, at);
  rest.remove_prefix(at + 1);
  const auto colon = login.find(':');
  return {decoded(colon == npos ? "" : login.substr(0, colon), "user name"),
          password_of(decoded(login.substr(colon + 1), "password"))};
}

net::Address parse_host(std::string_view text, std::uint16_t default_port) {
  if (auto address = net::parse_address(text, default_port)) return std::move(*address);
  for (std::string_view rest = text; !rest.empty();) {
    if (const auto name = describe_lookalike(take_character(rest).code.value_or(U'?'))) {
      refuse(fmt::format("has {} in its host: type it again in ASCII", *name));
    }
  }
  if (net::parse_address(text.substr(0, text.rfind(':')), default_port)) {
    refuse("has a port that is not a number from 1 to 65535; a password goes first, as in redis://:PASSWORD@HOST");
  }
  refuse("has a missing or malformed host: give a name, an IPv4 address, or an IPv6 address in brackets");
}

std::int64_t parse_db(std::string_view text) {
  const std::int64_t db = parse_integer(text).value_or(-1);
  if (db < 0 || db > max_db) refuse(fmt::format("has a database that is not a number from 0 to {}", max_db));
  return db;
}

// HOST,... and then [/MASTER][/DB].
void read_servers(std::string_view hosts, Options& options) {
  auto path = split(split_off(hosts, "/"), '/');
  for (const std::string_view host : split(hosts, ',')) {
    options.addresses.push_back(parse_host(host, options.default_port()));
  }
  if (options.addresses.empty()) refuse("names no host: write it as in redis://127.0.0.1:6379");
  if (options.addresses.size() > 1 && options.shape == Shape::single) {
    refuse("names several hosts: start it with redis+cluster:// or redis+sentinel://");
  }
  if (options.shape == Shape::sentinel && !path.empty() && (path.size() > 1 || !parse_integer(path.front()))) {
    options.master = decoded(path.front(), "master's name");
    path.erase(path.begin());
  }
  if (path.size() > 1) refuse("has a path that goes on after the database: end it with /DB");
  if (!path.empty()) options.db = parse_db(path.front());
}

void read_tls_flag(std::string_view name, const std::string& value, Options& options) {
  const bool wanted = is_one_of(value, {"true", "1", "yes"});
  if (!wanted && !is_one_of(value, {"false", "0", "no"})) refuse(fmt::format("needs true or false for `{}`", name));
  if (!wanted && options.tls) refuse(fmt::format("has `{}={}`, although its scheme means TLS: keep one", name, value));
  if (wanted) options.tls.emplace(net::TlsOptions{});
}

void read_parameter(std::string_view spelling, Options& options) {
  if (!contains(spelling, "=")) refuse("has a parameter without `=` after its `?`: remove it");
  const std::string value = decoded(split_off(spelling, "="), "query");
  const std::string name = replace_all(lower_case(spelling), "_", "");
  const bool sentinel = options.shape == Shape::sentinel;
  if (is_one_of(name, {"db", "database", "dbindex", "virtualhost"})) {
    options.db = parse_db(value);
  } else if (is_one_of(name, {"user", "username"})) {
    options.login.username = value;
  } else if (is_one_of(name, {"password", "auth"})) {
    options.login.password = password_of(value);
  } else if (is_one_of(name, {"ssl", "tls"})) {
    read_tls_flag(spelling, lower_case(value), options);
  } else if (sentinel && is_one_of(name, {"master", "mastername", "sentinelmasterid"})) {
    options.master = value;
  } else if (sentinel && name == "sentinelusername") {
    options.sentinel_login.username = value;
  } else if (sentinel && name == "sentinelpassword") {
    options.sentinel_login.password = password_of(value);
  } else if (name != "sslcertreqs") {
    refuse(fmt::format("has the unknown parameter {}: remove it; other settings are keys of [redis]",
                       quote_argument(spelling)));
  } else if (!lower_case(value).ends_with("required")) {
    refuse("turns off the check of certificates with `ssl_cert_reqs`: remove it, and set redis.ca_file if need be");
  }
}

}  // namespace

Options parse_url(std::string_view url) {
  const Scheme scheme = take_scheme(url);
  Options options = Options::defaults_for(scheme.shape);
  if (scheme.tls) options.tls.emplace(net::TlsOptions{});
  options.login = take_login(url, scheme);
  options.sentinels_may_share_login = scheme.shape == Shape::sentinel;

  const std::string_view fragment = scheme.unix_socket ? "" : split_off(url, "#");
  const std::string_view query = split_off(url, "?");
  if (scheme.unix_socket) {
    options.addresses = {{decoded(url, "path"), 0}};
    if (!options.addresses.front().host.starts_with('/'))
      refuse("needs an absolute path, as in unix:///run/redis.sock");
  } else {
    read_servers(url, options);
  }
  for (const std::string_view parameter : split(query, '&')) read_parameter(parameter, options);

  // Lettuce names the master in the fragment.
  if (scheme.shape == Shape::sentinel && options.master.empty()) {
    options.master = decoded(fragment, "master's name");
    if (options.master.empty()) refuse("names no master: write it as redis+sentinel://HOST:26379/MASTER");
  } else if (!fragment.empty()) {
    refuse("has a fragment, which starts with #: remove it");
  }
  if (scheme.shape == Shape::cluster && options.db != 0) refuse("names a database, but a Cluster has only 0");
  return options;
}

}  // namespace wxtoken::redis
