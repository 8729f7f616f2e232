#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "doctor/timer.hpp"

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

bool grants_others(const std::string& path, mode_t access) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && (status.st_mode & access) != 0;
}

void check_modes(const config::Config& config, Checks& checks) {
  const std::size_t before = checks.size();
  for (const auto& [file, for_all] : files_with_secrets(config)) {
    if (!grants_others(file, S_IROTH)) continue;
    const std::string fix = fmt::format("run `chmod o-rwx {}`", file) +
                            (for_all ? fmt::format(", after `chgrp wxtoken {}` if other users run wxtoken", file) : "");
    checks.push_back({warning, "files", fmt::format("every user can read the secret in {}: {}", file, fix)});
  }
  std::set<std::string> trusted{config.file, config.state_dir};
  for (const config::App& app : config.apps) trusted.insert(app.file);
  for (const std::string& path : trusted) {
    if (!grants_others(path, S_IWOTH)) continue;
    checks.push_back({warning, "files", fmt::format("every user can change {0}: run `chmod o-w {0}`", path)});
  }
  if (checks.size() == before) checks.push_back({ok, "files", "no secret is open to other users"});
}

Check check_state_dir(const config::Config& config) {
  try {
    store::StateDir directory(config.state_dir);
    directory.create();
    PendingFile trial(directory.path_of("doctor"), S_IRUSR | S_IWUSR, Exit::unavailable);
    trial.write("trial");
    return {ok, "state_dir", config.state_dir + " is writable"};
  } catch (const Error& error) {
    // A reader of the embedded store needs no write access.
    const bool needed = !config.redis && config.names_a_secret();
    const std::string_view cost =
        config.redis ? "`get` will have no copy while Redis is down" : "nothing can be renewed or locked";
    return {needed ? failed : warning, "state_dir",
            fmt::format("{}; {}: this user needs room there, and write access, such as through the wxtoken group",
                        error.what(), cost)};
  }
}

}  // namespace

std::map<std::string, bool> files_with_secrets(const config::Config& config) {
  std::map<std::string, bool> files;
  const auto add = [&](const SecretSource& source, const std::string& config_file, bool for_all) {
    if (source.kind == SecretSource::Kind::file) files[source.where.reveal()] |= for_all;
    if (source.kind == SecretSource::Kind::literal) files[config_file] = true;
  };
  if (contains(config.http.proxy.where.reveal(), "@") || config.http.proxy.kind == SecretSource::Kind::file) {
    add(config.http.proxy, config.file, /*for_all=*/true);
  }
  if (config.redis) {
    add(config.redis->login.password, config.file, /*for_all=*/true);
    add(config.redis->sentinel_login.password, config.file, /*for_all=*/true);
  }
  for (const config::Receiver& receiver : config.receivers) add(receiver.url, config.file, /*for_all=*/false);
  for (const auto& [name, server] : config.publish_redis) {
    const auto* options = std::get_if<redis::Options>(&server);
    if (options == nullptr) continue;
    add(options->login.password, config.file, /*for_all=*/false);
    add(options->sentinel_login.password, config.file, /*for_all=*/false);
  }
  for (const config::App& app : config.apps) {
    add(app.account.secret, app.file, /*for_all=*/false);
    if (const auto& push = app.account.push) {
      for (const SecretSource& key : {push->token, push->aes_key, push->old_aes_key})
        add(key, app.file, /*for_all=*/false);
    }
    for (const sink::Target& target : app.publish) add(target.key_secret, app.file, /*for_all=*/false);
  }
  for (const config::Client& client : config.clients) add(client.key, config.file, /*for_all=*/false);
  return files;
}

Checks check_host(host::Connections& connections) {
  const config::Config& config = connections.config();
  Checks checks;
  check_modes(config, checks);
  checks.push_back(check_state_dir(config));
  if (!config.apps.empty())
    std::ranges::move(check_timer(config, read_tick_notes(connections), wall_clock()), std::back_inserter(checks));
  return checks;
}

}  // namespace wxtoken::doctor
