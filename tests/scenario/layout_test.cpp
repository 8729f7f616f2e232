// The shape of the source tree and of the binary.

#include <algorithm>

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

struct Include {
  std::string file;  // Relative to src/.
  std::string header;
  bool own;  // In quotes, not angle brackets.
};

std::vector<Include> includes_in_src() {
  const std::string root = source_path("src/");
  const std::string directive = "#include ";
  std::vector<Include> includes;
  for (const std::string& path : files_under(root)) {
    for (const std::string& line : lines(read_file(path))) {
      if (!line.starts_with(directive)) continue;
      const std::string rest = line.substr(directive.size() + 1);
      includes.push_back(
          {path.substr(root.size()), rest.substr(0, rest.find_first_of("\">")), line[directive.size()] == '"'});
    }
  }
  REQUIRE_FALSE(includes.empty());
  return includes;
}

// How far down the order a file's folder is. Files directly in src/ come first.
std::ptrdiff_t depth_of(const std::string& file) {
  const Strings order = {"cli",   "cgi",  "api",   "doctor", "notify", "status", "platform", "tick", "host", "config",
                         "token", "sink", "rules", "lock",   "issuer", "store",  "redis",    "net",  "base"};
  if (!contains(file, "/")) return -1;
  const auto folder = std::ranges::find(order, split(file, '/').front());
  REQUIRE_MESSAGE((folder != order.end()), file, " is in a folder that has no place in the include order");
  return folder - order.begin();
}

TEST_CASE("a folder includes only itself and the folders below it") {
  for (const Include& include : includes_in_src()) {
    INFO(include.file, " includes ", include.header);
    if (include.own) CHECK(depth_of(include.header) >= depth_of(include.file));
  }
}

TEST_CASE("third-party headers stay out of the project's own headers") {
  for (const Include& include : includes_in_src()) {
    INFO(include.file);
    // These two are private to the HTTP client.
    const auto has_curl = [](const std::string& file) { return file == "net/curl.hpp" || file == "net/transfer.hpp"; };
    if (has_curl(include.header))
      CHECK((has_curl(include.file) || (include.file.starts_with("net/") && include.file.ends_with(".cpp"))));
    if (include.own || !include.file.ends_with(".hpp") || has_curl(include.file)) continue;
    for (const char* library :
         {"CLI/", "curl/", "fmt/", "hiredis", "md5.h", "nlohmann/", "openssl/", "sha2.h", "toml"}) {
      CHECK(include.header != containing(library));
    }
  }
}

// The lines of a tool's report on the binary that hold `part`.
std::string inspect(const Strings& tool, const std::string& part) {
  std::string found;
  for (const std::string& line : lines(output_of(concat(tool, {wxtoken_binary()})))) {
    if (contains(line, part)) found += line + "\n";
  }
  return found;
}

// Such a build needs the shared C++ library, and is not linked for speed.
bool is_sanitized() { return !inspect({"readelf", "--dyn-syms", "--wide"}, "san_init").empty(); }

TEST_CASE("the binary loads no library that would slow the start of get") {
  const std::string needed = inspect({"readelf", "--dynamic"}, "(NEEDED)");
  const bool is_static = inspect({"readelf", "--program-headers"}, "INTERP").empty();

  REQUIRE(contains(needed, "libc.so") != is_static);
  for (const char* library :
       {"libcurl", "libssl", "libcrypto", "libhiredis", "libfmt", "libtoml", "libexpat", "libutf8"}) {
    CHECK(needed != containing(library));
  }
  if (is_sanitized()) return;
  CHECK(needed != containing("libstdc++"));
  CHECK(needed != containing("libm.so"));
}

}  // namespace
}  // namespace wxtoken::test
