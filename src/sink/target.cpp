#include "sink/target.hpp"

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace wxtoken::sink {

namespace {

// `secret` gives what stands for {secret}.
std::string filled(const std::string& pattern, const Target& target, const issuer::Account& account,
                   const std::string& merchant, std::string (*secret)(const SecretSource&)) {
  return expand(pattern, [&](std::string_view name) -> std::optional<std::string> {
    if (name == "appid") return account.appid;
    if (name == "agent_id") return account.agent_id;
    if (name == "merchant" && target.for_merchants) return merchant;
    if (name == "secret") return secret(target.key_secret.named() ? target.key_secret : account.secret);
    return std::nullopt;
  });
}

std::string loaded(const SecretSource& source) {
  if (!source.named()) throw Error(Exit::config, "a published key is built from the secret: set key_secret");
  return source.load().reveal();
}

}  // namespace

std::string identity_of(const Target& target, const issuer::Account& account) {
  const auto source = [](const SecretSource& secret) { return secret.where.reveal(); };
  return target.redis + " " + std::to_string(target.db.value_or(-1)) + " " + target.prefix +
         filled(target.pattern + target.hashed, target, account, "{merchant}", source);
}

Key key_of(const Target& target, const issuer::Account& account, const std::string& merchant) {
  const auto stars = [](const SecretSource&) -> std::string { return "***"; };
  Key key{target.prefix + filled(target.pattern, target, account, merchant, loaded),
          target.prefix + filled(target.pattern, target, account, merchant, stars)};
  if (!target.hashed.empty()) {
    key.name += md5_hex(filled(target.hashed, target, account, merchant, loaded));
    key.shown += "***";
  }
  // A key that is spelt out in the config may spell out the secret too.
  best_effort([&] { key.shown = replace_all(key.shown, account.secret.load().reveal(), "***"); });
  // The key would flip between the two at every tick, so neither gets it.
  if (const std::string rival = target.rival ? target.rival() : ""; !rival.empty()) {
    throw Error(Exit::config, fmt::format("the key {} is listed twice, for different values, also by `{}`: keep one, "
                                          "or give each its own `key` or `prefix`",
                                          key.shown, rival));
  }
  return key;
}

}  // namespace wxtoken::sink
