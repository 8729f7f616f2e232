// [clients.NAME]: who may ask `wxtoken cgi` for which tokens.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/secret.hpp"

namespace wxtoken::config {

class Table;

// In a client's list, "platform/*" stands for all the merchants of the app `platform`.
constexpr std::string_view every_merchant = "*";

// An entry of a client's list, or what a request asks for: "shop", "platform/APPID" or "platform/*".
struct AppPath {
  std::string app;
  std::string merchant;  // empty for the app's own token

  // Nothing is checked.
  static AppPath parse(std::string_view text);
  [[nodiscard]] std::string text() const { return merchant.empty() ? app : app + "/" + merchant; }
};

struct Client {
  std::string name;
  SecretSource key;
  std::vector<AppPath> apps;
  std::string problem;  // of its table. Such a client is refused, and stops nothing else.

  [[nodiscard]] bool may_use(const AppPath& wanted) const;
  // Throws Exit::config if the client has a problem, or its key cannot be read or is too short.
  [[nodiscard]] Secret load_key() const;
};

// Equal for two keys that count as the same, and always of one length.
std::string key_digest(const Secret& key);

// Never throws. `syntax_errors` are by the name of the client whose table has a line that is not TOML.
std::vector<Client> read_clients(const std::optional<Table>& clients,
                                 const std::map<std::string, std::string>& syntax_errors);

}  // namespace wxtoken::config
