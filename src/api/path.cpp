#include "api/path.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "net/url.hpp"

namespace wxtoken::api {
namespace {

// curl also takes a URL without its scheme.
std::string_view without_endpoint(std::string_view url, const std::vector<std::string>& endpoints) {
  for (const std::string_view endpoint : endpoints) {
    for (const std::string_view start : {endpoint, endpoint.substr(endpoint.find("//") + 2)}) {
      const bool matches = lower_case(url.substr(0, start.size())) == lower_case(start);
      if (matches && url.substr(start.size()).starts_with('/')) return url.substr(start.size());
    }
  }
  return url;
}

// The message leaves out the query, and a path with a word that is long enough to be a key.
[[noreturn]] void refuse_url(std::string_view route) {
  constexpr std::size_t shortest_key = 32;
  std::string_view path = route.substr(std::min(route.find('/', route.find("://") + 3), route.size()));
  const auto may_be_key = [](std::string_view word) { return word.size() >= shortest_key; };
  if (path.empty() || std::ranges::any_of(split(path, '/'), may_be_key)) path = "/cgi-bin/menu/get";
  throw Error(Exit::usage, fmt::format("the token is sent only to the app's own `endpoints`, and this URL is not below "
                                       "them: give only the PATH, such as {}",
                                       abbreviate(path, 80)));
}

}  // namespace

std::string checked_path(std::string_view path, const std::vector<std::string>& endpoints) {
  path = without_endpoint(path, endpoints);
  const auto decoded = net::percent_decode(path.substr(0, path.find('?')));
  if (!decoded) throw Error(Exit::usage, "PATH has a % without two hex digits: write it as %25");
  const std::string& route = *decoded;
  if (contains(route, "://")) refuse_url(route);
  const auto segments = split(route, '/');
  if (path.empty() || route.starts_with("//") || std::ranges::count(segments, "..") > 0) {
    throw Error(Exit::usage, "PATH must be a path below the app's own endpoint, such as /cgi-bin/menu/get");
  }
  if (printable(path) != path) throw Error(Exit::usage, "PATH holds a control character, or is not UTF-8");

  std::string escaped = path.starts_with('/') ? "" : "/";
  for (const char& c : path) {
    const std::string_view one{&c, 1};
    escaped += is_visible_ascii(one) && !contains("#{}\\\"<>", one) ? std::string(one) : net::percent_encode(one);
  }
  return escaped;
}

std::string without_parameters(std::string_view path, const net::Pairs& ours) {
  const auto mark = path.find('?');
  if (mark == std::string_view::npos) return std::string(path);
  std::vector<std::string> kept;
  for (const std::string_view parameter : split(path.substr(mark + 1), '&')) {
    const std::string_view name = parameter.substr(0, parameter.find('='));
    if (std::ranges::count(ours, name, &net::Pairs::value_type::first) == 0) kept.emplace_back(parameter);
  }
  return std::string(path.substr(0, kept.empty() ? mark : mark + 1)) + join(kept, "&");
}

}  // namespace wxtoken::api
