#include "net/bundle.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"

namespace wxtoken::net {
namespace {

using Blocks = std::vector<std::string_view>;

TEST_CASE("a bundle is searched across line breaks, and gives its blocks unchanged") {
  for (const char* line_end : {"\n", " \r\n"}) {
    const std::string first =
        replace_all("-----BEGIN CERTIFICATE-----\nAAAABB\nBBCC\nCC\n-----END CERTIFICATE-----\n", "\n", line_end);
    const std::string second = "# A comment\n#-----BEGIN X509 CRL-----\nDDDDBBBB\n-----END X509 CRL-----";
    const Bundle bundle(first + second);

    CHECK(bundle.blocks_with_any({"ABBBBC"}) == Blocks{first});
    CHECK(bundle.blocks_with_any({"DDDD", "BB", "AAAA"}) == Blocks{first, second});
    CHECK(bundle.blocks_with_any({"CCDD"}).empty());
  }
}

TEST_CASE("text after the last END line is not a block") {
  CHECK(Bundle("").blocks_with_any({"", "AAAA"}).empty());
  CHECK(Bundle("-----BEGIN CERTIFICATE-----\nAAAA\n").blocks_with_any({"", "AAAA"}).empty());
}

}  // namespace
}  // namespace wxtoken::net
