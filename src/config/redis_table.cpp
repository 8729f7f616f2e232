#include "config/redis_table.hpp"

#include "redis/url.hpp"

namespace wxtoken::config {
namespace {

using Shape = redis::Options::Shape;

redis::Options read_nodes(const Table& table, std::string_view key, Shape shape) {
  redis::Options options = redis::Options::defaults_for(shape);
  for (const std::string& text : table.labels(key)) {
    const auto address = net::parse_address(text, options.default_port());
    if (!address) table.fail(key, R"(must list addresses such as "host:port" or "[::1]:port")");
    options.addresses.push_back(*address);
  }
  if (options.addresses.empty()) table.fail(key, "is empty: list at least one address");
  return options;
}

redis::Options read_deployment(const Table& table) {
  table.at_most_one_of({"url", "url_file", "url_env", "sentinels", "cluster"});
  if (table.has("sentinels")) return read_nodes(table, "sentinels", Shape::sentinel);
  if (table.has("cluster")) return read_nodes(table, "cluster", Shape::cluster);

  const SecretSource source = table.secret("url");
  if (!source.named()) table.fail("url", "is missing: a Redis needs `url`, `sentinels` or `cluster`");
  const Secret url = source.load();
  try {
    return redis::parse_url(url.reveal());
  } catch (const Error& error) {
    table.fail("url", error.what());
  }
}

// The keys override the URL.
void read_login(const Table& table, const std::string& prefix, redis::Login& login) {
  login.username = table.pasted(prefix + "username").value_or(login.username);
  if (SecretSource password = table.secret(prefix + "password"); password.named()) login.password = std::move(password);
}

void read_sentinel_keys(const Table& table, redis::Options& options) {
  if (options.shape != Shape::sentinel) {
    for (const char* key :
         {"master", "sentinel_username", "sentinel_password", "sentinel_password_file", "sentinel_password_env"}) {
      if (table.has(key)) table.fail(key, "needs `sentinels`");
    }
    return;
  }
  if (options.master.empty() || table.has("master")) options.master = table.required_pasted("master");
  read_login(table, "sentinel_", options.sentinel_login);
}

void read_tls(const Table& table, redis::Options& options) {
  const bool in_url = options.tls.has_value();
  const bool wanted = table.flag("tls").value_or(in_url);
  if (in_url && !wanted) table.fail("tls", "contradicts the rediss:// URL");
  for (const char* key : {"ca_file", "cert_file", "key_file", "server_name"}) {
    if (!wanted && table.has(key))
      table.fail(key, "needs `tls = true` or a rediss:// URL, or the connection would be in clear");
  }
  if (table.has("key_file") && !table.has("cert_file")) table.fail("key_file", "needs `cert_file`");
  if (!wanted) return;
  options.tls.emplace(net::TlsOptions{.ca_file = table.path("ca_file").value_or(""),
                                      .cert_file = table.path("cert_file").value_or(""),
                                      .key_file = table.path("key_file").value_or(""),
                                      .server_name = table.pasted("server_name").value_or("")});
}

// The keys that say how to reach a Redis. The table may also have `other_keys`.
redis::Options read_connection(const Table& table, Keys other_keys) {
  other_keys.insert(other_keys.begin(),
                    {"sentinels", "master", "sentinel_username", "cluster", "username", "db", "tls", "ca_file",
                     "cert_file", "key_file", "server_name", "retries", "retry_interval", "timeout"});
  table.allow(other_keys, {"url", "password", "sentinel_password"});
  redis::Options options = read_deployment(table);
  read_login(table, "", options.login);
  read_sentinel_keys(table, options);
  options.db = table.integer("db", 0, redis::max_db).value_or(options.db);
  if (options.shape == Shape::cluster && options.db != 0) table.fail("db", "must be 0 in a Cluster");
  read_tls(table, options);

  options.timeout = table.duration("timeout").value_or(options.timeout);
  options.retries = table.integer("retries", 0, 1000).value_or(options.retries);
  options.retry_interval = table.duration("retry_interval", 0ms).value_or(options.retry_interval);
  return options;
}

}  // namespace

void read_redis(const Table& table, Config& config) {
  redis::Options options = read_connection(table, {"prefix", "read_from", "wait_replicas"});
  options.wait_replicas = table.integer("wait_replicas", 0, 100);
  options.read_from_replica = table.choice("read_from", {"primary", "replica"}) == "replica";
  if (options.read_from_replica && options.shape != Shape::sentinel) table.fail("read_from", "needs `sentinels`");

  const SecretSource password = table.secret("password");
  config.redis_password_place = password.named() ? password : table.secret("url");
  config.prefix = table.text("prefix").value_or(config.prefix);
  config.redis = std::move(options);
}

void read_publish_redis(const Table& tables, Config& config) {
  for (const Table& table : tables.members()) {
    if (!table.is_table()) tables.fail(table.name(), "must be inside a table such as [publish_redis.NAME]");
    // A reader may share the config of a writer whose secrets it may not see.
    const SecretSource url = table.secret("url");
    if (const auto error = error_from([&] { (void)url.load(); })) {
      config.publish_redis.emplace(table.name(), *error);
    } else {
      config.publish_redis.emplace(table.name(), read_connection(table, {}));
    }
  }
}

}  // namespace wxtoken::config
