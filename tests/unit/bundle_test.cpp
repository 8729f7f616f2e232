#include "net/bundle.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"

namespace wxtoken::net {
namespace {

using Blocks = std::vector<std::string_view>;

constexpr std::string_view first = "-----BEGIN CERTIFICATE-----\nAAAABBBBCCCC\n-----END CERTIFICATE-----";
constexpr std::string_view second = "-----BEGIN X509 CRL-----\nDDDDBBBB\n-----END X509 CRL-----";

TEST_CASE("a bundle is searched across line breaks, however it was saved") {
  const std::string plain =
      "-----BEGIN CERTIFICATE-----\nAAAABB\nBBCC\nCC\n-----END CERTIFICATE-----\n"
      "-----BEGIN X509 CRL-----\nDDDDBBBB\n-----END X509 CRL-----";
  for (const std::string& pem : {plain, plain + "\n", "\xEF\xBB\xBF" + plain, replace_all(plain, "\n", " \r\n"),
                                 replace_all(plain, "-----BEGIN", "\n# A comment\n\n-----BEGIN")}) {
    INFO(pem);
    const Bundle bundle(pem);
    CHECK(bundle.blocks_with_any({"ABBBBC"}) == Blocks{first});
    CHECK(bundle.blocks_with_any({"DDDD", "BB", "AAAA"}) == Blocks{first, second});
    CHECK(bundle.blocks_with_any({"CCDD"}).empty());
  }
}

TEST_CASE("text outside any block is not a block") {
  CHECK(Bundle("").blocks_with_any({"", "AAAA"}).empty());
  CHECK(Bundle("# AAAA\n").blocks_with_any({"", "AAAA"}).empty());
}

}  // namespace
}  // namespace wxtoken::net
