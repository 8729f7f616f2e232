// Three hosts on Sentinel race through the rotations of a refresh token at npm's oidc-provider, which revokes a grant
// on reuse. Each trial has a grant of its own and one fault, and is run with wxtoken and with rotating_baseline.sh.
// $WXTOKEN_ROUNDS says how often each kind of fault is tried.

#include <array>
#include <cstdio>
#include <future>
#include <list>
#include <random>

#include "support/fake_grants.hpp"
#include "support/redis_scenario.hpp"

namespace wxtoken::test {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr auto lifetime = 12s;
constexpr auto renew_every = 400ms;
constexpr auto between_ticks = 100ms;  // of the fleet; each host's timer runs a third as often
constexpr std::size_t max_running = 12;

enum class Fault : unsigned char { kill, kill_before_reply, pause, late_reply, failover, flush, snapshot };
constexpr std::array fault_names{"a kill at any moment",
                                 "a kill while the reply is on its way",
                                 "a pause of 1 to 6 s while the reply is on its way",
                                 "a reply that is 1 to 6 s late",
                                 "a failover while the reply is on its way",
                                 "a flush",
                                 "a restored snapshot, two rotations old"};

class RotatingServer {
 public:
  RotatingServer() {
    wait_for("oidc-provider", [&] { return !server_.running() || contains(server_.out(), "ready"); });
    REQUIRE_MESSAGE(server_.running(), server_.err());
  }

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string log_in() const {
    return output_of({"curl", "-sSf", "--noproxy", "*", "-d", "", "http://" + loopback(port_) + "/log-in"});
  }
  [[nodiscard]] Strings issued() const { return events("issued "); }
  [[nodiscard]] std::size_t revoked() const { return events("revoked").size(); }

 private:
  [[nodiscard]] Strings events(const std::string& start) const {
    Strings found;
    for (const std::string& line : lines(server_.out())) {
      if (line.starts_with(start)) found.push_back(line.substr(start.size()));
    }
    return found;
  }

  int port_ = free_port();
  Process server_{{"node", source_path("tests/interop/rotating_server.js"), std::to_string(port_),
                   std::to_string(lifetime.count())},
                  {.env = {{"NODE_PATH", env_or("NODE_PATH", "")}}}};
};

enum class Fate : unsigned char { kept, reply_died, lost };

class Trial {
 public:
  Trial(const RotatingServer& server, SentinelGroup& group, bool baseline)
      : server_(server), group_(group), baseline_(baseline) {
    group_.primary().command({"FLUSHALL"});
    const std::string app = "[apps.books]\n" + setting("provider", "oauth2") + setting("grant", "refresh_token") +
                            setting("url", url_) + setting("appid", "books") + setting("secret", "secret") +
                            setting("renew_every", std::to_string(renew_every.count()) + "ms");
    for (const char* name : {"a", "b", "c"})
      hosts_.emplace_back(name, Strings{group_.config("1s"), http_config("1s"), app});
    if (baseline_) {
      write_file(copy_of(hosts_[0]), server_.log_in());
    } else {
      REQUIRE(pipe_in(hosts_[0], server_.log_in()) == succeeds_silently());
    }
  }

  // `chance` is from 0 to 1, and says when the fault comes or how long it lasts.
  Fate run(Fault fault, double chance) {
    rotate(2);
    REQUIRE_FALSE(is_revoked());
    strike(fault, chance);
    if (reply_died_) return Fate::reply_died;
    rotate(3);
    return is_revoked() ? Fate::lost : Fate::kept;
  }

 private:
  void strike(Fault fault, double chance) {
    const auto moment = std::chrono::duration_cast<milliseconds>(chance * (renew_every + between_ticks));
    const auto length = std::chrono::duration_cast<milliseconds>(1s + chance * 5s);
    switch (fault) {
      case Fault::kill:
        race_for(moment);
        return kill_all();
      case Fault::kill_before_reply:
        catch_reply();
        return kill_all();
      case Fault::pause:
        return pause_sender(length);
      case Fault::late_reply:
        catch_reply();
        race_for(length);
        return route_.restore();
      case Fault::failover:
        return fail_over();
      case Fault::flush:
        race_for(moment);
        return restore({});
      case Fault::snapshot: {
        const Strings snapshot = lines(group_.primary().command({"EVAL", save_script, "0"}));
        rotate(2);
        race_for(moment);
        return restore(snapshot);
      }
    }
  }

  // The grant is beyond saving if the newest refresh token is nowhere.
  void kill_all() {
    calls_.clear();
    route_.restore();
    let_pass(300ms);  // for a request that was on its way
    std::string kept = group_.primary().dump();
    for (const Host& host : hosts_) {
      for (const std::string& file : files_under(host.state_dir())) {
        if (file.ends_with(".secret")) kept += read_file(file);
      }
    }
    reply_died_ = !contains(kept, server_.issued().back());
  }

  // The sender is among those running. The calls that start later can overtake it.
  void pause_sender(milliseconds length) {
    catch_reply();
    std::list<Process> paused;
    paused.swap(calls_);
    for (const Process& call : paused) ::kill(-call.pid(), SIGSTOP);
    route_.restore();
    race_for(length);
    for (const Process& call : paused) ::kill(-call.pid(), SIGCONT);
    calls_.splice(calls_.end(), paused);
  }

  void fail_over() {
    catch_reply();
    group_.kill_primary();
    route_.restore();
    auto election = std::async(std::launch::async, [this] { group_.wait_for_failover(); });
    race_until([&] { return election.wait_for(0s) == std::future_status::ready; });
    election.get();
  }

  // A snapshot is each key, its value and its TTL. It is saved and restored in one step.
  static constexpr const char* save_script = R"(local all = {}
    for _, key in ipairs(redis.call('KEYS', '*')) do
      for _, item in ipairs({key, redis.call('GET', key), redis.call('PTTL', key)}) do all[#all + 1] = item end
    end
    return all)";

  void restore(const Strings& snapshot) {
    const char* script = R"(redis.call('FLUSHALL')
      for i = 1, #ARGV, 3 do
        redis.call('SET', ARGV[i], ARGV[i + 1])
        if ARGV[i + 2] ~= '-1' then redis.call('PEXPIRE', ARGV[i], ARGV[i + 2]) end
      end)";
    group_.primary().command(concat({"EVAL", script, "0"}, snapshot));
  }

  void catch_reply() {
    route_.stall_reply_to("grant_type");
    race_until([&] { return route_.caught() > 0; });
  }

  void rotate(std::size_t times) {
    const std::size_t wanted = server_.issued().size() + times;
    race_until([&] { return is_revoked() || server_.issued().size() >= wanted; });
  }

  void race_for(milliseconds length) {
    race_until([end = Clock::now() + length] { return Clock::now() >= end; });
  }

  void race_until(const std::function<bool()>& condition) {
    for (const auto end = Clock::now() + 2 * patience; !condition(); let_pass(5ms)) {
      if (Clock::now() > end) FAIL("the fleet has stopped renewing: ", hosts_[0].run({"status"}));
      std::erase_if(calls_, [](const Process& call) { return !call.running(); });
      if (Clock::now() < next_tick_ || calls_.size() >= max_running) continue;
      next_tick_ = Clock::now() + between_ticks;
      calls_.emplace_back(tick_of(ticks_++ % hosts_.size()));
    }
  }

  [[nodiscard]] Strings tick_of(std::size_t host) const {
    if (!baseline_) return hosts_[host].command({"refresh"});
    return {source_path("tests/interop/rotating_baseline.sh"), std::to_string(group_.sentinels()[host].port()), url_,
            copy_of(hosts_[host]), std::to_string(renew_every.count())};
  }

  static std::string copy_of(const Host& host) { return host.state_dir() + "/baseline.secret"; }
  [[nodiscard]] bool is_revoked() const { return server_.revoked() > revoked_before_; }

  const RotatingServer& server_;
  SentinelGroup& group_;
  bool baseline_;
  std::size_t revoked_before_ = server_.revoked();
  Relay route_{server_.port()};
  std::string url_ = route_.url("http") + "/token";
  std::deque<Host> hosts_;
  std::list<Process> calls_;
  std::size_t ticks_ = 0;
  Clock::time_point next_tick_;
  bool reply_died_ = false;
};

struct Tally {
  std::array<int, fault_names.size()> lost{};
  std::size_t rotations = 0;
};

Tally run_trials(bool baseline, int rounds) {
  const RotatingServer server;
  std::optional<SentinelGroup> group;
  Tally tally;
  for (int round = 0; round < rounds; ++round) {
    std::mt19937 random(static_cast<unsigned>(round) + 1);
    for (std::size_t kind = 0; kind < fault_names.size(); ++kind) {
      INFO(std::string(fault_names.at(kind)), ", in round ", round);
      if (!group) group.emplace();
      const auto fault = static_cast<Fault>(kind);
      const Fate fate = Trial(server, *group, baseline).run(fault, static_cast<double>(random() % 1000) / 1000);
      if (fate != Fate::kept) ++tally.lost.at(kind);
      if (!baseline) CHECK_MESSAGE(fate != Fate::lost, "wxtoken lost a grant whose newest refresh token was on a disk");
      if (fault == Fault::failover) group.reset();
    }
  }
  tally.rotations = server.issued().size();
  return tally;
}

TEST_CASE("through rotations and faults, a grant at oidc-provider is lost only if no disk got the reply") {
  const int rounds = std::stoi(env_or("WXTOKEN_ROUNDS", "1"));
  const Tally ours = run_trials(/*baseline=*/false, rounds);
  const Tally script = run_trials(/*baseline=*/true, rounds);

  std::puts("| fault | trials | grants lost by wxtoken | by the script |\n|---|--:|--:|--:|");
  for (std::size_t kind = 0; kind < fault_names.size(); ++kind)
    std::printf("| %s | %d | %d | %d |\n", fault_names.at(kind), rounds, ours.lost.at(kind), script.lost.at(kind));
  std::printf("Rotations: %zu by wxtoken, %zu by the script.\n", ours.rotations, script.rotations);
}

}  // namespace
}  // namespace wxtoken::test
