#include "platform/registry.hpp"

#include <fmt/core.h>

#include <map>

#include "base/digest.hpp"

namespace wxtoken::platform {
namespace {

// Part of the stored format: it says which roster a merchant is in.
constexpr unsigned long roster_count = 64;
constexpr const char* inbox_part = "pushes";

std::string roster_name(unsigned long number) { return fmt::format("merchants:{:02}", number % roster_count); }

std::string part_of(const std::string& appid) {
  return roster_name(std::stoul(sha256_hex(appid).substr(0, 2), nullptr, 16));
}

std::vector<std::string> all_parts() {
  std::vector<std::string> parts(roster_count);
  for (unsigned long i = 0; i < roster_count; ++i) parts[i] = roster_name(i);
  return parts;
}

// What cannot be read counts as missing.
template <class Record>
Record read_local(store::Store* store, const std::string& key) {
  Record record;
  if (store != nullptr) best_effort([&] { record = store::RecordKey<Record>(*store, key).read().record; });
  return record;
}

void append(std::vector<Merchant>& all, Roster part) { std::ranges::move(part.merchants, std::back_inserter(all)); }

}  // namespace

Registry::Registry(token::Connections& connections, const config::Config& config, const config::App& app, Reach reach)
    : connections_(connections),
      config_(config),
      app_(app),
      identity_(app.account.identity()),
      shared_(reach == Reach::shared ? connections.open_shared(store::no_retries) : nullptr) {}

Merchant Registry::find(const std::string& appid) const { return read_public({part_of(appid)}).front().find(appid); }

Roster Registry::roster() const {
  std::vector<Merchant> all;
  for (Roster& part : read_public(all_parts())) append(all, std::move(part));
  return roster_of(std::move(all));
}

Progress Registry::progress() const {
  const std::string key = public_key("progress");
  Progress progress = shared_ ? store::RecordKey<Progress>(*shared_, key).read().record : Progress{};
  progress.pushed_at = std::max(progress.pushed_at, read_local<Progress>(connections_.copies(), key).pushed_at);
  best_effort([&] { progress.pushed_at = std::max(progress.pushed_at, inbox().read_file().ticket().made.at); });
  return progress;
}

Roster Registry::update_copies() const {
  store::Store* copies = shared_ ? connections_.copies() : nullptr;
  const std::vector<std::string> parts = all_parts();
  std::vector<Roster> rosters = read_public(parts);
  std::vector<Merchant> all;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (copies != nullptr) best_effort([&] { write_public(*copies, parts[i], rosters[i]); });
    append(all, std::move(rosters[i]));
  }
  if (copies != nullptr) best_effort([&] { note_ticket_in(*copies, progress().pushed_at); });
  return roster_of(std::move(all));
}

token::Vault<Inbox> Registry::inbox() const { return {connections_, shared_.get(), secret_key(inbox_part)}; }

token::Vault<Roster> Registry::vault_of(const std::string& appid) const { return vault(part_of(appid)); }

void Registry::add(const std::vector<Merchant>& news) const {
  std::map<std::string, std::vector<Merchant>> by_part;
  for (const Merchant& merchant : news) by_part[part_of(merchant.appid)].push_back(merchant);
  for (auto& [part, merchants] : by_part) {
    const Roster roster = vault(part).add(roster_of(std::move(merchants)));
    if (shared_) write_public(*shared_, part, roster);
  }
}

void Registry::add_to_redis(const Inbox& news) const { inbox().add_to_store(news); }

void Registry::add_to_redis(const Merchant& news) const {
  const std::string part = part_of(news.appid);
  write_public(*shared_, part, vault(part).add_to_store(Roster{{news}}));
}

Roster Registry::sync(std::optional<Error>& failure) const {
  const auto attempt = [&](const auto& step) {
    const std::optional<Error> error = error_from(step);
    if (!failure) failure = error;
    return !error;
  };
  attempt([&] { note_ticket(inbox().sync().ticket().made.at); });

  std::vector<Merchant> all;
  for (const std::string& part : all_parts()) {
    Roster roster;
    if (!attempt([&] { roster = vault(part).sync(); })) attempt([&] { roster = vault(part).read(); });
    if (shared_) attempt([&] { write_public(*shared_, part, roster); });
    // Other users of this host cannot read the vault's file.
    if (store::Store* copies = connections_.copies()) best_effort([&] { write_public(*copies, part, roster); });
    append(all, std::move(roster));
  }
  return roster_of(std::move(all));
}

void Registry::pass_on() const {
  if (const Inbox pushed = inbox().read_file(); !pushed.tickets.empty() || !pushed.codes.empty()) {
    Inbox known = inbox().add(pushed);
    note_ticket(known.ticket().made.at);
    // The disk learns which codes are done with, so that they are not sent again in an outage.
    std::erase_if(known.codes, [](const Code& code) { return !code.value.empty(); });
    inbox().update_file([&](const Inbox& file) { return std::optional{merged(file, {.codes = known.codes})}; });
  }
  for (const std::string& part : all_parts()) add(vault(part).read_file().merchants);
}

void Registry::note_ticket(StoreTime made) const {
  if (shared_) note_ticket_in(*shared_, made);
  if (store::Store* copies = connections_.copies()) best_effort([&] { note_ticket_in(*copies, made); });
}

std::string Registry::public_key(const std::string& part) const {
  return fmt::format("{}:platform:{}:{}", config_.prefix, identity_, part);
}

std::string Registry::secret_key(const std::string& part) const {
  return store::secret_key(config_.prefix, identity_ + ":" + part);
}

token::Vault<Roster> Registry::vault(const std::string& part) const {
  return {connections_, shared_.get(), secret_key(part)};
}

std::vector<Roster> Registry::read_public(const std::vector<std::string>& parts) const {
  std::vector<std::string> keys(parts.size());
  std::ranges::transform(parts, keys.begin(), [&](const std::string& part) { return public_key(part); });
  auto snapshots = shared_ ? shared_->read_many(keys) : std::vector<std::optional<store::Snapshot>>{};

  std::vector<Roster> rosters;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    store::Seen<PublicRoster> seen;
    if (shared_) store::RecordKey<PublicRoster>(*shared_, keys[i]).absorb(seen, std::move(snapshots[i]));
    Roster roster = merged(seen.record, read_local<PublicRoster>(connections_.copies(), keys[i]));
    best_effort([&] { roster = merged(roster, vault(parts[i]).read_file()); });
    rosters.push_back(without_secrets(std::move(roster)));
  }
  return rosters;
}

void Registry::write_public(store::Store& store, const std::string& part, const Roster& roster) const {
  if (roster.merchants.empty()) return;
  const store::RecordKey<PublicRoster> key(store, public_key(part));
  auto seen = key.read();
  key.update(seen, [&](const PublicRoster& stored, StoreTime now) -> std::optional<PublicRoster> {
    const bool lasts = seen.snapshot.ttl > PublicRoster::keep(now) / 2;
    if (lasts && agree(stored, roster)) return std::nullopt;
    PublicRoster next = without_secrets(merged(stored, roster));
    return lasts && agree(stored, next) ? std::nullopt : std::optional{std::move(next)};
  });
}

void Registry::note_ticket_in(store::Store& store, StoreTime made) const {
  const store::RecordKey<Progress> key(store, public_key("progress"));
  auto seen = key.read();
  key.update(seen, [&](Progress progress, StoreTime) {
    return std::exchange(progress.pushed_at, made) < made ? std::optional{progress} : std::nullopt;
  });
}

bool has_secret(const config::App& app) {
  return app.account.secret.named() && best_effort([&] { (void)app.account.secret.load(); });
}

}  // namespace wxtoken::platform
