#include "config/publish_table.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "config/app_table.hpp"
#include "rules/life.hpp"
#include "sink/presets.hpp"

namespace wxtoken::config {
namespace {

const sink::Format* format_of(const Table& entry) {
  return sink::find_format(entry.choice("format", sink::format_names()).value_or("raw"));
}

std::string ticket_of(const Table& entry, App& app) {
  const std::string ticket = entry.pasted("ticket").value_or("");
  if (!ticket.empty()) keep_fresh(app, ticket, entry, "ticket");
  return ticket;
}

// Whether the entry applies to each merchant, going by the `text` of its `key`.
bool is_for_merchants(const Table& entry, std::string_view key, std::string_view text, const App& app) {
  const bool marked = contains(text, sink::merchant_mark);
  if (marked && !app.account.merchants) entry.fail(key, "holds {merchant}, but only a platform has merchants");
  if (!marked && app.account.merchants && entry.has("ticket"))
    entry.fail(key, "needs {merchant}, since a platform's tickets are its merchants'");
  return marked;
}

// The Redis that the entry writes to. Null if its URL cannot be had, which is an error of the output alone.
const redis::Options* redis_of(const Table& entry, const std::string& name, const Config& config) {
  if (name.empty()) {
    if (!config.redis)
      entry.fail(entry.has("sdk") ? "sdk" : "key", "needs [redis], or `redis` to name a [publish_redis.NAME]");
    return &*config.redis;
  }
  if (const auto other = config.publish_redis.find(name); other != config.publish_redis.end())
    return std::get_if<redis::Options>(&other->second);
  const auto names = std::views::keys(config.publish_redis);
  entry.fail("redis", "names no [publish_redis.NAME] table" + suggestion(name, {names.begin(), names.end()}));
}

void read_key_entry(const Table& entry, App& app, const Config& config) {
  entry.at_most_one_of({"sdk", "format"});
  sink::Target target{.prefix = entry.text("prefix").value_or(""),
                      .ticket = ticket_of(entry, app),
                      .redis = entry.text("redis").value_or(""),
                      .db = entry.integer("db", 0, redis::max_db),
                      .key_secret = entry.secret("key_secret")};
  if (const redis::Options* server = redis_of(entry, target.redis, config)) {
    if (target.db == server->db) target.db.reset();
    if (server->shape == redis::Options::Shape::cluster && target.db) entry.fail("db", "must be 0 in a Cluster");
  }

  if (const auto sdk = entry.choice("sdk", sink::preset_names())) {
    const auto targets = sink::apply_preset(*sdk, app.account.provider_name, target);
    if (targets.empty()) entry.fail("sdk", "has no key for this provider and ticket: give `key` and `format` instead");
    app.publish.insert(app.publish.end(), targets.begin(), targets.end());
    return;
  }
  target.pattern = entry.text("key").value_or("");
  target.format = format_of(entry);
  target.for_merchants = is_for_merchants(entry, "key", target.pattern, app);
  if (store::is_ours(config.prefix, target.prefix + target.pattern))
    entry.fail("key", "is among wxtoken's own keys: choose another");
  app.publish.push_back(std::move(target));
}

// What a file and a command have in common. `key` says which it is, and `text` is its value.
sink::Content read_content(const Table& entry, std::string_view key, std::string_view text, App& app,
                           const Config& config) {
  entry.allow({key, "format", "ticket"});
  sink::Content content{format_of(entry), ticket_of(entry, app), is_for_merchants(entry, key, text, app)};
  const issuer::Account& account = content.for_merchants ? *app.account.merchants : app.account;
  const issuer::Grant& grant = *account.provider->grant(content.ticket);
  // It gets another host's token only at its own host's next tick.
  if (config.redis && grant.refetch == issuer::Refetch::replaces && grant.overlap < 2 * rules::tick_interval) {
    entry.fail(key, fmt::format("would be left with a dead token for up to a minute, since a renewal on another host "
                                "kills the old one after an overlap of {}: set `overlap` if the issuer allows 2m or "
                                "more, or else use `key` or `wxtoken get`",
                                format_duration(grant.overlap)));
  }
  return content;
}

std::string tidied(const std::string& path) {
  std::string tidy = replace_all(path, "/./", "/");
  return tidy == path && !contains(path, "//") ? path : tidied(replace_all(tidy, "//", "/"));
}

void read_file_entry(const Table& entry, App& app, const Config& config) {
  const std::string path = tidied(entry.path("file").value_or(""));
  if (path.ends_with('/')) entry.fail("file", "ends in a slash: name a file, and not its directory");
  const bool has_secret_file = app.account.secret.kind == SecretSource::Kind::file;
  for (const std::string& ours : {config.file, app.file, has_secret_file ? app.account.secret.where.reveal() : ""}) {
    if (path == tidied(ours)) entry.fail("file", "would overwrite the config or the secret: choose another");
  }
  app.files.push_back({read_content(entry, "file", path, app, config), path});
}

void read_command_entry(const Table& entry, std::size_t number, App& app, const Config& config) {
  std::vector<std::string> words = entry.arguments("command");
  if (words.empty() || words.front().empty()) entry.fail("command", "must start with a program");
  // As any other relative path, since a tick's current directory is anybody's guess.
  if (std::string& program = words.front(); contains(program, "/") && !program.starts_with('/'))
    program.insert(0, entry.file().substr(0, entry.file().rfind('/') + 1));
  sink::Content content = read_content(entry, "command", join(words, " "), app, config);
  app.commands.push_back({std::move(content), std::move(words), number});
}

}  // namespace

void read_publish(const Table& table, App& app, const Config& config) {
  const std::vector<Table> entries = table.tables("publish");
  constexpr std::size_t max_entries = 100;
  if (entries.size() > max_entries) table.fail("publish", fmt::format("has more than {} entries", max_entries));
  std::size_t number = 0;
  for (const Table& entry : entries) {
    ++number;
    entry.allow({"sdk", "key", "file", "command", "format", "ticket", "redis", "prefix", "db"}, {"key_secret"});
    entry.at_most_one_of({"sdk", "key", "file", "command"});
    if (entry.has("file")) {
      read_file_entry(entry, app, config);
    } else if (entry.has("command")) {
      read_command_entry(entry, number, app, config);
    } else if (entry.has("sdk") || entry.has("key")) {
      read_key_entry(entry, app, config);
    } else {
      entry.fail("sdk", "or `key`, `file` or `command` is missing");
    }
  }
}

}  // namespace wxtoken::config
