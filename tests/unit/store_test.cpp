// One suite for the storage primitive, run against each of its three stores.

#include <deque>
#include <thread>

#include "store/file_store.hpp"
#include "store/record_key.hpp"
#include "store/redis_store.hpp"
#include "support/memory_store.hpp"
#include "support/redis_server.hpp"
#include "thrown.hpp"

namespace wxtoken::store {
namespace {

struct InMemory {
  test::MemoryStore store{real_system(), wall_clock};
};

struct InFiles {
  test::TempDir directory;
  FileStore store = another();

  [[nodiscard]] FileStore another() const { return {directory.path("state"), FileStore::Contents::original}; }
};

struct InRedis {
  test::RedisServer server;
  std::deque<redis::Client> clients;
  RedisStore store = another();

  [[nodiscard]] RedisStore another() {
    return RedisStore(
        clients.emplace_back(redis::Options{.addresses = {{server.socket_path(), 0}}, .timeout = test::patience}));
  }
};

struct Counter {
  static constexpr std::string_view kind = "counter";

  std::int64_t count = 0;
  std::string writer;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("count", self.count);
    field("writer", self.writer);
  }
  static Millis keep(StoreTime /*now*/) { return 1h; }
};

Snapshot put(Store& store, const std::string& key, const std::string& value, Millis keep = 1h) {
  return store.swap(key, store.read(key).value, value, keep, Durability::confirmed);
}

void increment(const RecordKey<Counter>& record_key) {
  auto seen = record_key.read();
  record_key.update(seen, [](Counter counter, StoreTime) {
    ++counter.count;
    counter.writer = real_system().random_id();
    return counter;
  });
}

}  // namespace
}  // namespace wxtoken::store

TYPE_TO_STRING(wxtoken::store::InMemory);
TYPE_TO_STRING(wxtoken::store::InFiles);
TYPE_TO_STRING(wxtoken::store::InRedis);

namespace wxtoken::store {
namespace {

TEST_CASE_TEMPLATE("a swap needs the expected value, and is safe to repeat ", Fixture, InMemory, InFiles, InRedis) {
  Fixture fixture;
  const auto swap = [&](const std::optional<std::string>& expected, const std::string& value) {
    return fixture.store.swap("key", expected, value, 1h, Durability::relaxed).value;
  };
  CHECK(swap("a", "b") == std::nullopt);
  CHECK(swap("", "b") == std::nullopt);
  CHECK(swap(std::nullopt, "") == "");
  CHECK(swap(std::nullopt, "b") == "");
  CHECK(swap("", "b") == "b");
  CHECK(swap("", "b") == "b");
  CHECK(swap("", "c") == "b");
}

TEST_CASE_TEMPLATE("a value comes with the store's clock, and expires by it ", Fixture, InMemory, InFiles, InRedis) {
  Fixture fixture;
  put(fixture.store, "long", "1");
  put(fixture.store, "short", "2", 20ms);
  const Snapshot snapshot = fixture.store.read("long");
  CHECK(std::chrono::abs(snapshot.now - wall_clock()) < 1min);
  CHECK(snapshot.ttl > 59min);
  CHECK(snapshot.ttl <= 1h);
  CHECK(test::eventually([&] { return !fixture.store.read("short").value; }));
  CHECK(fixture.store.list("").front() == "long");
}

TEST_CASE_TEMPLATE("any key and any bytes are kept apart and whole ", Fixture, InMemory, InFiles, InRedis) {
  Fixture fixture;
  const std::vector<std::string> keys{"p[1]:../../x", "p[1]:a b", "p[1]:a_b", "p[1]:{商}" + std::string(300, 'x')};
  const std::string bytes{"\0\r\n\xff", 4};
  for (const std::string& key : keys) put(fixture.store, key, bytes + key);
  put(fixture.store, "p1:other", "x");

  const auto snapshots = fixture.store.read_many(keys);
  for (std::size_t i = 0; i < keys.size(); ++i) CHECK(snapshots[i].value().value == bytes + keys[i]);
  CHECK(fixture.store.list("p[1]:") == keys);
}

TEST_CASE_TEMPLATE("a record keeps unknown fields; a newer or foreign one is left alone ", Fixture, InMemory, InFiles,
                   InRedis) {
  Fixture fixture;
  const RecordKey<Counter> record_key(fixture.store, "key");
  put(fixture.store, "key", R"({"kind":"counter","format":1,"count":4,"later":[1]})");
  increment(record_key);
  CHECK(record_key.read().record.count == 5);
  CHECK(record_key.read().record.unknown["later"].dump() == "[1]");

  for (const char* value : {R"({"kind":"counter","format":2})", R"({"kind":"lock","format":1})",
                            R"({"kind":"counter","format":1,"count":"4"})", "text", ""}) {
    put(fixture.store, "key", value);
    thrown(Exit::config, [&] { increment(record_key); });
    CHECK(fixture.store.read("key").value == value);
  }
}

TEST_CASE_TEMPLATE("concurrent writers lose no update ", Fixture, InFiles, InRedis) {
  Fixture fixture;
  {
    std::array<std::jthread, 4> writers;
    for (std::jthread& writer : writers) {
      writer = std::jthread([&] {
        auto store = fixture.another();
        for (int i = 0; i < 25; ++i) increment({store, "key"});
      });
    }
  }
  CHECK(RecordKey<Counter>(fixture.store, "key").read().record.count == 100);
}

TEST_CASE_TEMPLATE("a doorbell rings for its own channel only ", Fixture, InFiles, InRedis) {
  Fixture fixture;
  const std::string channel = real_system().random_id();
  put(fixture.store, "key", "connects");
  const auto bell = fixture.store.listen(channel);
  fixture.store.ring(channel + "-other");
  CHECK_FALSE(bell->wait(20ms));
  fixture.store.ring(channel);
  CHECK(bell->wait(test::patience));
}

}  // namespace
}  // namespace wxtoken::store
