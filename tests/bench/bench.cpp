#include "bench.hpp"

#include <iostream>
#include <map>

namespace wxtoken::test {
namespace {

std::map<std::string, void (*)()>& benchmarks() {
  static std::map<std::string, void (*)()> all;
  return all;
}

}  // namespace

Benchmark::Benchmark(const char* name, void (*run)()) { benchmarks().emplace(name, run); }

std::function<void()> wxtoken(const Host& host, const Strings& args) { return commands({host.command(args)}); }

Strings redis_cli(const RedisServer& server, const Strings& args) {
  return concat({"redis-cli", "-h", "127.0.0.1", "-p", std::to_string(server.port())}, args);
}

void add_apps(const Host& host, const FakeIssuer& issuer, int count, const std::string& more) {
  for (int i = 0; i < count; ++i) {
    const std::string name = "app" + std::to_string(i);
    write_file(host.path("apps.d/" + name + ".toml"), app_keys(issuer.url(), {.appid = "wx" + name}) + more);
  }
}

}  // namespace wxtoken::test

int main(int argc, char** argv) {
  using namespace wxtoken::test;
  Strings names(argv + 1, argv + argc);
  if (names.empty()) {
    for (const auto& benchmark : benchmarks()) names.push_back(benchmark.first);
  }
  try {
    for (const std::string& name : names) {
      if (!benchmarks().contains(name)) throw std::invalid_argument("there is no benchmark " + name);
      benchmarks().at(name)();
    }
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    return 1;
  }
}
