#include <fmt/core.h>
#include <sys/stat.h>

#include "doctor/doctor.hpp"

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

bool is_shared(const std::string& path) {
  struct stat file{};
  return ::stat(path.c_str(), &file) == 0 && (file.st_mode & (S_IRGRP | S_IROTH)) != 0;
}

// Whether users other than the owner of the config can log in to Redis as it does.
bool is_login_shared(const config::Config& config) {
  if (!config.redis.value().login.password.named()) return true;
  const SecretSource& place = config.redis_password_place;
  switch (place.kind) {
    case SecretSource::Kind::literal:
      return is_shared(config.file);
    case SecretSource::Kind::file:
      return is_shared(place.where.reveal());
    case SecretSource::Kind::none:
    case SecretSource::Kind::variable:
      break;
  }
  return false;
}

}  // namespace

Checks check_lasting_secrets(host::Connections& connections) {
  const config::Config& config = connections.config();
  const auto has_some = [](const config::App& app) {
    return app.account.merchants || app.account.provider->token.consumes_input;
  };
  if (!config.redis || std::ranges::none_of(config.apps, has_some)) return {};

  const std::string keys = store::secret_key(config.prefix, "");
  const bool may_read = best_effort([&] { connections.shared_without_retries().read(keys + "doctor"); });
  if (may_read && is_login_shared(config)) {
    return {
        {warning, "secrets",
         fmt::format(
             "the users who run `get`, such as the wxtoken group, have a Redis login that can read the refresh tokens "
             "under {}*: give them a config with the reader's login, and keep the writer's password from them",
             keys)}};
  }
  const auto renews_some = [&](const config::App& app) { return has_some(app) && app.account.secret.named(); };
  if (!may_read && std::ranges::any_of(config.apps, renews_some)) {
    return {
        {failed, "secrets", fmt::format("this Redis user cannot keep refresh tokens: add `~{}*` to its ACL", keys)}};
  }
  return {{ok, "secrets", "no shared Redis login can read the refresh tokens"}};
}

}  // namespace wxtoken::doctor
