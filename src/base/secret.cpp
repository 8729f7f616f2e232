#include "base/secret.hpp"

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/pasted.hpp"
#include "base/system.hpp"

namespace wxtoken {
namespace {

constexpr std::size_t max_secret_bytes = std::size_t{64} * 1024;

Secret checked(std::string_view pasted, const std::string& origin) {
  if (const auto flaw = pasted_flaw(pasted)) throw FlawedSecret(fmt::format("{} {}", origin, *flaw));
  const std::string_view text = unwrapped(pasted);
  if (text.empty()) throw Error(Exit::config, fmt::format("{} is empty: put the secret there", origin));
  return Secret{std::string(text)};
}

}  // namespace

std::string Secret::fingerprint() const { return empty() ? "" : sha256_hex(text_).substr(0, 12); }

Secret SecretSource::load() const {
  const std::string& name = where.reveal();
  switch (kind) {
    case Kind::none:
      break;
    case Kind::literal:
      return exact ? where : checked(name, "a secret in the config");
    case Kind::file:
      return checked(read_file(name, max_secret_bytes, Exit::config), name);
    case Kind::variable: {
      const auto text = environment(name);
      if (!text) throw Error(Exit::config, fmt::format("${} is not set: export the secret in it", name));
      return checked(*text, "$" + name);
    }
  }
  return {};
}

}  // namespace wxtoken
