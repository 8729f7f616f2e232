#include "config/client_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "config/app_table.hpp"

namespace wxtoken::config {
namespace {

constexpr std::ptrdiff_t min_key_characters = 16;

std::ptrdiff_t characters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

bool is_well_formed(const AppPath& path) {
  const auto is_name = [](const std::string& part) { return is_app_name(part) && !contains(part, every_merchant); };
  return is_name(path.app) && (path.merchant.empty() || path.merchant == every_merchant || is_name(path.merchant));
}

void read_client(const Table& table, Client& client) {
  table.allow({"apps"}, {"key"});
  client.key = table.secret("key");
  if (!client.key.named()) table.fail("key_file", "is missing: name a file that holds this client's key");
  for (const std::string& entry : table.labels("apps")) {
    if (!is_well_formed(client.apps.emplace_back(AppPath::parse(entry)))) {
      table.fail("apps", "has an entry that is not APP, APP/APPID or APP/*: list each app by its name");
    }
  }
  if (client.apps.empty()) table.fail("apps", R"(must list this client's apps, such as ["shop"])");
}

}  // namespace

AppPath AppPath::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos || slash + 1 == text.size()) return {std::string(text), ""};
  return {std::string(text.substr(0, slash)), std::string(text.substr(slash + 1))};
}

bool Client::may_use(const AppPath& wanted) const {
  return std::ranges::any_of(apps, [&](const AppPath& listed) {
    const bool as_merchant = listed.merchant == every_merchant && !wanted.merchant.empty();
    return listed.app == wanted.app && (as_merchant || listed.merchant == wanted.merchant);
  });
}

Secret Client::load_key() const {
  if (!problem.empty()) throw Error(Exit::config, problem);
  Secret loaded = key.load();
  if (characters_in(loaded.reveal()) < min_key_characters) {
    throw Error(Exit::config, fmt::format("the key has fewer than {} characters: make one with `openssl rand -hex 16`",
                                          min_key_characters));
  }
  return loaded;
}

// Some SDKs put a key into a query without encoding it, and there a `+` reads as a space.
std::string key_digest(const Secret& key) { return sha256_hex(replace_all(key.reveal(), " ", "+")); }

std::vector<Client> read_clients(const std::optional<Table>& clients,
                                 const std::map<std::string, std::string>& syntax_errors) {
  std::vector<Client> all;
  for (const Table& table : clients ? clients->members() : std::vector<Table>{}) {
    if (syntax_errors.contains(printable(table.name()))) continue;
    Client& client = all.emplace_back(Client{.name = printable(table.name())});
    const auto error = error_from([&] {
      if (!table.is_table()) clients->fail(table.name(), "must be inside a table such as [clients.NAME]");
      read_client(table, client);
    });
    if (error) client.problem = error->what();
  }
  for (const auto& [name, problem] : syntax_errors) all.push_back({.name = name, .problem = problem});
  return all;
}

}  // namespace wxtoken::config
