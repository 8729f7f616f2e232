#include "redis/sentinel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/system.hpp"

namespace wxtoken::redis {
namespace {

net::Address address_of(const Reply& host, const Reply& port) {
  const auto number = net::parse_port(port.text);
  if (!number) throw Outage("a Sentinel named a server without a port");
  return {host.text, *number};
}

// SENTINEL REPLICAS describes each replica as a flat list of names and values.
const Reply& field(const Reply& description, std::string_view name) {
  std::size_t i = 0;
  while (i < description.items.size() && description[i].text != name) i += 2;
  return description[i + 1];
}

Reply ask(const net::Address& address, const Options& options, const Command& question) {
  Connection sentinel(address, options, Connection::Peer::sentinel);
  Reply answer = sentinel.send({&question, 1}).front();
  if (answer.text.starts_with("NOAUTH") && options.sentinels_may_share_login) {
    Options shared = options;
    shared.sentinel_login = options.login;
    shared.sentinels_may_share_login = false;
    return ask(address, shared, question);
  }
  if (answer.text.starts_with("NOAUTH")) {
    throw Error(Exit::config, sentinel.name() +
                                  " wants a password (NOAUTH): set redis.sentinel_password, or add "
                                  "?sentinel_password=... to the URL");
  }
  if (answer.text.starts_with("ERR unknown command")) {
    throw Error(Exit::config, address.text() + " is not a Sentinel: list the Sentinels' ports in redis.sentinels");
  }
  if (answer.type == Reply::Type::nil || answer.text.starts_with("ERR No such master")) {
    throw Error(Exit::config, fmt::format("no Sentinel that answered knows `{}`: check redis.master", options.master));
  }
  if (answer.is_error()) throw_refusal(answer.text, sentinel.name(), "SENTINEL");
  return answer;
}

}  // namespace

Sentinels::Sentinels(const Options& options) : options_(options), order_(options.addresses) {}

template <class Result>
Result Sentinels::ask_each(const Command& question, const std::function<Result(const Reply&)>& use) {
  Options brief = options_;
  if (order_.size() > 1) brief.timeout /= 2;
  std::optional<Error> refusal;  // of a Sentinel that answered
  std::optional<Outage> silence;
  std::optional<Outage> dead_end;  // of the server that a Sentinel named

  for (auto sentinel = order_.begin(); sentinel != order_.end(); ++sentinel) {
    Reply answer;
    try {
      answer = ask(*sentinel, brief, question);
    } catch (const Outage& outage) {
      silence = outage;
      continue;
    } catch (const Error& error) {
      refusal = error;
      continue;
    }
    try {
      Result result = use(answer);
      std::iter_swap(order_.begin(), sentinel);
      return result;
    } catch (const Outage& outage) {
      dead_end = outage;
    }
  }
  if (dead_end) throw Outage(dead_end->what());
  if (refusal) throw Error(refusal->code(), refusal->what());
  throw Outage(fmt::format("no Sentinel is reachable ({})", silence ? silence->what() : "none is listed"));
}

net::Address Sentinels::primary_address() {
  return ask_each<net::Address>({"SENTINEL", "get-master-addr-by-name", options_.master},
                                [](const Reply& answer) { return address_of(answer[0], answer[1]); });
}

Connection Sentinels::connect_to_primary() {
  std::map<net::Address, Outage> failed;  // the Sentinels mostly agree, and a silent server costs a timeout each time
  return ask_each<Connection>({"SENTINEL", "get-master-addr-by-name", options_.master}, [&](const Reply& answer) {
    const net::Address address = address_of(answer[0], answer[1]);
    if (failed.contains(address)) throw Outage(failed.at(address).what());
    try {
      Connection connection(address, options_);
      if (connection.call({"ROLE"})[0].text == "master") return connection;
      throw deposed(connection);
    } catch (const Outage& outage) {
      failed.emplace(address, outage);
      throw;
    }
  });
}

Connection Sentinels::connect_to_replica() {
  auto replicas = ask_each<std::vector<Reply>>({"SENTINEL", "replicas", options_.master},
                                               [](const Reply& answer) { return answer.items; });
  std::erase_if(replicas, [](const Reply& replica) { return field(replica, "flags").text != "slave"; });
  if (replicas.empty()) throw Outage("no replica is up");

  const Reply& chosen = replicas[real_system().random() % replicas.size()];
  Connection connection(address_of(field(chosen, "ip"), field(chosen, "port")), options_);
  if (!is_live_link(connection.call({"ROLE"})[3].text)) throw Outage(connection.name() + " has lost its primary");
  return connection;
}

}  // namespace wxtoken::redis
