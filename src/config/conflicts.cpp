#include "config/conflicts.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <set>
#include <tuple>

namespace wxtoken::config {
namespace {

std::string token_of(const App& app) { return app.account.identity() + " " + app.account.request_digest(); }

// Keeps the apps for which `problem_of` has no problem, in their order.
void set_aside(Config& config, const std::function<std::string(const App&)>& problem_of) {
  std::vector<std::string> problems(config.apps.size());
  std::ranges::transform(config.apps, problems.begin(), problem_of);
  std::vector<App> kept;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    App& app = config.apps[i];
    if (problems[i].empty()) {
      kept.push_back(std::move(app));
    } else {
      config.bad_apps.push_back({.name = app.name, .file = app.file, .problem = problems[i], .is_copy = true});
    }
  }
  config.apps = std::move(kept);
}

// A name belongs to the main file, even while its table there is faulty: the other may be another account.
void set_aside_repeated_names(Config& config) {
  std::set<std::string> in_main_file;
  const auto note = [&](const auto& app) {
    if (app.file == config.file) in_main_file.insert(app.name);
  };
  std::ranges::for_each(config.apps, note);
  std::ranges::for_each(config.bad_apps, note);
  set_aside(config, [&](const App& app) -> std::string {
    if (app.file == config.file || !in_main_file.contains(app.name)) return "";
    return fmt::format("{}: the app `{}` is also defined in {}, so this file is left out: keep one", app.file, app.name,
                       config.file);
  });
}

// The lower, the likelier it is the original. One that can renew comes first, so that a copy never stops renewals.
auto rank_of(const App& app, const Config& config) {
  struct stat status{};
  ::stat(app.file.c_str(), &status);
  const bool in_directory = app.file != config.file;
  return std::tuple(!app.account.secret.named(), in_directory, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                    in_directory ? app.name : "");
}

void set_aside_repeated_identities(Config& config) {
  std::map<std::string, const App*> originals;
  for (const App& app : config.apps) {
    const auto [entry, is_first] = originals.emplace(token_of(app), &app);
    if (!is_first && rank_of(app, config) < rank_of(*entry->second, config)) entry->second = &app;
  }
  if (originals.size() == config.apps.size()) return;
  set_aside(config, [&](const App& app) -> std::string {
    const App* original = originals.at(token_of(app));
    if (original == &app) return "";
    return fmt::format(
        "{0}: the app `{1}` has the same identity as `{2}`, and so the same token; `{1}` is left out: "
        "correct its appid, or remove it",
        app.file, app.name, original->name);
  });
}

void for_each_claim(auto& app, const auto& visit) {
  for (auto& file : app.files) visit(file, KeyClaims::claim_of(app, file));
  if (!app.account.secret.named()) return;  // this host publishes no key
  for (auto& target : app.publish) visit(target, KeyClaims::claim_of(app, target));
}

}  // namespace

void set_copies_aside(Config& config) {
  set_aside_repeated_names(config);
  set_aside_repeated_identities(config);
}

KeyClaims::KeyClaims(const std::vector<App>& apps) {
  for (const App& app : apps) {
    for_each_claim(app, [&](const auto& /*output*/, const Claim& claim) { by_key_.emplace(claim.key, claim); });
  }
}

KeyClaims::Claim KeyClaims::claim_of(const App& app, const sink::Target& target) {
  return {app.name, identity_of(target, app.account),
          fmt::format("{} {} {}", token_of(app), target.ticket, target.format->name)};
}

KeyClaims::Claim KeyClaims::claim_of(const App& app, const sink::FileEntry& file) {
  return {app.name, "file:" + file.path,
          fmt::format("{} {} {}", token_of(app), file.content.ticket, file.content.format->name)};
}

std::string KeyClaims::rival_of(const Claim& claim) const {
  const auto [first, last] = by_key_.equal_range(claim.key);
  const auto rival = std::find_if(first, last, [&](const auto& other) { return other.second.value != claim.value; });
  return rival == last ? "" : rival->second.app;
}

void let_outputs_find_rivals(std::vector<App>& apps, const std::function<const KeyClaims&()>& claims) {
  for (App& app : apps) {
    for_each_claim(app, [&](auto& output, const KeyClaims::Claim& claim) {
      output.rival = [claims, claim] { return claims().rival_of(claim); };
    });
  }
}

}  // namespace wxtoken::config
