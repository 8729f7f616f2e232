#include "cgi/keys.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace wxtoken::cgi {
namespace {

// The digests have one length, and every byte of them is looked at.
bool same_in_constant_time(const std::string& digest, const std::string& other) {
  volatile int difference = 0;
  for (std::size_t i = 0; i < digest.size(); ++i) difference = difference | (digest[i] ^ other[i]);
  return difference == 0;
}

}  // namespace

Identified identify(const std::vector<config::Client>& clients, const Secret& key) {
  if (key.empty()) return {.why_not = "the request has no key"};
  const std::string digest = config::key_digest(key);
  std::vector<const config::Client*> owners;
  std::string unusable;
  for (const config::Client& client : clients) {
    const auto error = error_from([&] {
      if (same_in_constant_time(digest, config::key_digest(client.load_key()))) owners.push_back(&client);
    });
    if (error) unusable = fmt::format("; the client {} cannot be used: {}", client.name, error->what());
  }
  if (owners.size() == 1) return {.client = owners.front()};
  if (owners.empty()) return {.why_not = "no client has this key" + unusable};
  return {.why_not = fmt::format("the clients {} and {} have the same key: give each its own", owners[0]->name,
                                 owners[1]->name)};
}

}  // namespace wxtoken::cgi
