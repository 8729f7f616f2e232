#include "bench.hpp"

namespace wxtoken::test {
namespace {

// The shell starts once, so that what is timed is how a running script gets its token.
std::function<void()> script(const std::string& get_token, const std::string& token) {
  const std::string loop = "for ((i = 0; i < 200; i++)); do " + get_token + R"(; [[ $token == "$1" ]] || exit; done)";
  return commands({{"bash", "-c", loop, "script", token}});
}

void bench_file() {
  const FakeIssuer issuer(real_tokens());
  RedisServer redis;
  const TempDir run;
  const std::string file = run.path("shop");
  const Host host(
      "web", {redis.config(), issuer.app() + "publish = [{ file = '" + file + "' }, { key = '" + plain_key + "' }]"});
  const std::string token = host.token();
  const auto output_of = [](const Strings& command) { return "token=$(" + join(command, " ") + ")"; };

  race("A bash script that gets its token 200 times", 15,
       {{"`read -r token < FILE`", script("read -r token <" + file, token)},
        {"`token=$(redis-cli GET)`", script(output_of(redis_cli(redis, {"GET", plain_key})), token)},
        {"`token=$(wxtoken get)`", script(output_of(host.command({"get"})), token)},
        {"`token=$(cat FILE)`", script(output_of({"cat", file}), token)}});
}

const Benchmark benchmark("file", bench_file);

}  // namespace
}  // namespace wxtoken::test
