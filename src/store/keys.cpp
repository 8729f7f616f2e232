#include "store/keys.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wxtoken::store {
namespace {

LockKeys lock_keys(const std::string& prefix, std::string_view space, const std::string& name) {
  return {.lease = fmt::format("{}:{}:{}", prefix, space, name),
          .queue = fmt::format("{}:queue:{}:{}", prefix, space, name),
          .wake = prefix + ":wake:",
          .runs = fmt::format("{}:runs:{}:{}", prefix, space, name)};
}

}  // namespace

LockKeys named_lock_keys(const std::string& prefix, const std::string& name) { return lock_keys(prefix, "lock", name); }

CredentialKeys credential_keys(const std::string& prefix, std::string_view space, const std::string& name) {
  return {.record = fmt::format("{}:{}:{}", prefix, space, name),
          .history = fmt::format("{}:history:{}", prefix, name),
          .renewal = lock_keys(prefix, "renewal", name),
          .probe = lock_keys(prefix, "probe", name)};
}

CredentialKeys CredentialKeys::with_suffix(const std::string& suffix) const {
  CredentialKeys keys = *this;
  for (std::string* key :
       {&keys.record, &keys.history, &keys.renewal.lease, &keys.renewal.queue, &keys.renewal.runs, &keys.probe.lease})
    *key += suffix;
  return keys;
}

std::string alerts_key(const std::string& prefix, const std::string& receiver) {
  return fmt::format("{}:alerts:{}", prefix, receiver);
}

std::string secret_key(const std::string& prefix, const std::string& name) {
  return fmt::format("{}-secret:{}", prefix, name);
}

bool is_ours(const std::string& prefix, const std::string& key) {
  const auto spaces = {"token", "ticket", "history", "lock", "renewal", "probe", "queue", "runs", "alerts", "platform"};
  return key.starts_with(secret_key(prefix, "")) ||
         std::ranges::any_of(spaces, [&](const char* space) { return key.starts_with(prefix + ":" + space + ":"); });
}

}  // namespace wxtoken::store
