#include "token/file_claim.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "rules/refresh_token.hpp"
#include "store/record_key.hpp"

namespace wxtoken::token {
namespace {

struct Claim {
  static constexpr std::string_view kind = "claim";

  std::string config_file;
  std::string store_name;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("config_file", self.config_file);
    field("store_name", self.store_name);
  }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return store::forever; }
};

std::int64_t grant_in(store::Store& store, const std::string& key) {
  return store::RecordKey<rules::RefreshToken>(store, key).read().record.authorized_at;
}

}  // namespace

void claim_refresh_token_file(Connections& connections, store::Store& shared, const Credential& credential) {
  const Process& process = connections.process();
  store::Store& files = connections.secret_files();
  const std::string& token_key = credential.refresh_token_key;
  const store::RecordKey<Claim> key(files, token_key + ":claim");
  std::error_code ignored;
  const Claim ours{std::filesystem::absolute(process.config_file, ignored), process.store_name};

  store::Seen<Claim> seen = key.read();
  const Claim& theirs = seen.record;
  if (theirs.config_file == ours.config_file && theirs.store_name == ours.store_name) return;
  std::int64_t shared_grant = 0;
  const bool answers = best_effort([&] { shared_grant = grant_in(shared, token_key); });
  if (seen.snapshot.value && theirs.config_file != ours.config_file && theirs.store_name != ours.store_name) {
    const std::int64_t grant = grant_in(files, token_key);
    if (grant != 0 && grant != shared_grant) {
      throw Error(Exit::config,
                  fmt::format("this state_dir keeps the app's refresh token for {}, which has another [redis]: give "
                              "this config its own `state_dir`; if it takes that config's place, delete {}",
                              theirs.config_file, files.locate(key.name())));
    }
  }
  if (answers) best_effort([&] { key.swap(seen, ours); });
}

}  // namespace wxtoken::token
