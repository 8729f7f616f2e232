#pragma once

#include <map>

#include "config/config.hpp"

// What two apps may not share: a name, an identity, a published key, or a file.
namespace wxtoken::config {

// Of the apps with one name or one identity, keeps the likely original, and moves the others to `config.bad_apps`.
void set_copies_aside(Config& config);

// What this host's apps publish to which key or file.
class KeyClaims {
 public:
  explicit KeyClaims(const std::vector<App>& apps);

  struct Claim {
    std::string app;
    std::string key;
    std::string value;  // equal for two entries that publish the same text
  };
  static Claim claim_of(const App& app, const sink::Target& target);
  static Claim claim_of(const App& app, const sink::FileEntry& file);

  // An app that publishes another value to the same key, or "".
  [[nodiscard]] std::string rival_of(const Claim& claim) const;

 private:
  std::multimap<std::string, Claim> by_key_;
};

// Lets each key and file of these apps find its rival. `claims` is called only when one is about to be used.
void let_outputs_find_rivals(std::vector<App>& apps, const std::function<const KeyClaims&()>& claims);

}  // namespace wxtoken::config
