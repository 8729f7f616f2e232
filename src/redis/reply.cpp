#include "redis/reply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wxtoken::redis {
namespace {

struct Refusal {
  std::string_view sign;  // searched anywhere, because some versions wrap the errors of a script
  Exit code;
  std::string_view meaning;  // {key} stands for the key
};

constexpr std::string_view no_right =
    "denies this user a right (NOPERM) on {key}: its `ACL LOG` says which, and docs/deployment.md has the ACL lines";

constexpr std::string_view no_right_in_script =
    "denies this user a right (NOPERM) in a script on {key}, which needs TIME, PTTL, GET and SET: its `ACL LOG` says "
    "which, and docs/deployment.md has the ACL lines";

// Of the commands in our scripts, servers lack only this one.
constexpr std::string_view no_time =
    "refuses TIME in a script, and all hosts go by its clock: allow TIME in Lua scripts, or use another Redis";

constexpr std::string_view no_eval =
    "has no EVAL: enable it, or if this is a Sentinel use `sentinels` in place of `url`";

constexpr std::array refusals{
    Refusal{"NOAUTH", Exit::config, "wants a password (NOAUTH): set it under [redis]"},
    Refusal{"NOPERM", Exit::config, no_right},
    Refusal{"ACL failure", Exit::config, no_right_in_script},
    Refusal{"user executing the script", Exit::config, no_right_in_script},
    Refusal{"command called from", Exit::config, no_time},
    Refusal{"not allowed from script", Exit::config, no_time},
    Refusal{"WRONGTYPE", Exit::config,
            "holds foreign data under {key} (WRONGTYPE): delete that key, or choose another name or prefix"},
    Refusal{"MOVED ", Exit::config,
            "is a Cluster node: use `cluster = [...]` in place of `url`, or a redis+cluster:// URL"},
    Refusal{"cluster support disabled", Exit::config, "is not a Cluster node: use `url` in place of `cluster`"},
    Refusal{"unknown command 'EVAL'", Exit::config, no_eval},
    Refusal{"unknown command `EVAL`", Exit::config, no_eval},
    Refusal{"'TIME'", Exit::config, no_time},
    Refusal{"'time'", Exit::config, no_time},
    Refusal{"DENIED", Exit::config, "is in protected mode: give it a password, or connect over loopback"},
    Refusal{"OOM ", Exit::unavailable, "is out of memory (OOM): free some, or raise maxmemory"},
    Refusal{"READONLY", Exit::unavailable, "is a read-only replica (READONLY): name the primary, or use `sentinels`"},
    Refusal{"MISCONF", Exit::unavailable, "refuses writes because it cannot save (MISCONF): check its disk"},
    Refusal{"NOREPLICAS", Exit::unavailable, "refuses writes until it has enough replicas (NOREPLICAS): start them"},
};

std::optional<net::Address> parse_node(std::string_view text, const net::Address& from) {
  // An IPv6 host comes without brackets. An empty one means the same host, and "?" an unknown one.
  const auto colon = text.rfind(':');
  const std::string_view host = text.substr(0, colon);
  const auto port = net::parse_port(text.substr(colon + 1));
  if (colon == std::string_view::npos || !port || host == "?") return std::nullopt;
  return net::Address{host.empty() ? from.host : std::string(host), *port};
}

// CLUSTER NODES gives "host:port@bus", and from Redis 7 ",hostname" if the node announces one. Whoever reaches the
// Cluster by name may have certificates for names alone.
std::optional<net::Address> parse_listed_node(std::string_view text, const net::Address& from) {
  auto node = parse_node(text.substr(0, text.find('@')), from);
  const auto names = split(text, ',');
  if (node && names.size() > 1 && !contains(names[1], "=") && !net::is_ip_literal(from.host)) node->host = names[1];
  return node;
}

}  // namespace

const Reply& Reply::operator[](std::size_t index) const {
  static const Reply nil;
  return index < items.size() ? items[index] : nil;
}

std::optional<Redirect> parse_redirect(std::string_view error, const net::Address& from) {
  const bool once = error.starts_with("ASK ");
  if (!once && !error.starts_with("MOVED ")) return std::nullopt;
  const auto node = parse_node(error.substr(error.rfind(' ') + 1), from);
  if (!node) return std::nullopt;
  return Redirect{*node, once};
}

std::vector<net::Address> parse_cluster_nodes(std::string_view table, const net::Address& from, bool only_with_slots) {
  // Each line is: id, host:port@bus, flags, primary, ping, pong, epoch, link state, and then any slots.
  constexpr std::size_t first_slot = 8;
  std::vector<net::Address> nodes;
  for (const std::string_view line : split(table, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() < first_slot + (only_with_slots ? 1 : 0)) continue;
    if (auto node = parse_listed_node(fields[1], from)) nodes.push_back(std::move(*node));
  }
  std::ranges::sort(nodes);
  return nodes;
}

std::string info_field(std::string_view info, const std::string& name) {
  for (const std::string_view line : split(info, '\n')) {
    if (line.starts_with(name + ":")) return std::string(trim(line.substr(name.size() + 1)));
  }
  return "";
}

bool is_passing(std::string_view error) {
  constexpr std::array<std::string_view, 7> signs{
      "LOADING", "TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN", "BUSY ", "UNBLOCKED", "ERR max number of clients"};
  // twemproxy reports a dead server behind it with the text of errno.
  const bool from_proxy = error.starts_with("ERR Connection ") || error.starts_with("ERR Broken pipe");
  // A key in a moving slot can expire between the server's check and the script's.
  const bool left_node = contains(error, "non local key");
  return from_proxy || left_node ||
         std::ranges::any_of(signs, [&](std::string_view sign) { return error.starts_with(sign); });
}

bool is_read_only(std::string_view error) { return contains(error, "READONLY"); }

bool is_missing_command(std::string_view error) {
  constexpr std::array signs{"unknown command", "not support", "unsupported", "not allowed", "disabled"};
  const std::string text = lower_case(error);
  return !error.starts_with("NOPERM") && std::ranges::any_of(signs, [&](const char* s) { return contains(text, s); });
}

// The first is Redis's word, and the others are Dragonfly's.
bool is_live_link(std::string_view state) {
  return state == "connected" || state == "online" || state == "stable_sync";
}

// Redis puts an offset before the list, and Dragonfly does not. Redis lists only live replicas, each with its offset;
// Dragonfly lists all, each with its state.
bool lists_live_replica(const Reply& role) {
  return std::ranges::any_of(role[role.items.size() - 1].items, [](const Reply& replica) {
    const Reply& last = replica[replica.items.size() - 1];
    return last.type == Reply::Type::integer || parse_integer(last.text) || is_live_link(last.text);
  });
}

void throw_refusal(std::string_view error, std::string_view server, std::string_view key) {
  // An "unknown command" error goes on to quote the arguments, which may hold a token, and our script.
  error = error.substr(0, error.find(", with args"));
  const auto* known = std::ranges::find_if(refusals, [&](const Refusal& r) { return contains(error, r.sign); });
  if (known != refusals.end()) {
    throw Error(known->code, fmt::format("{} {}", server, replace_all(known->meaning, "{key}", key)));
  }
  const std::string text = abbreviate(error, 160);
  if (is_passing(error)) throw Outage(fmt::format("{} is unavailable ({})", server, text));
  throw Error(Exit::unavailable, fmt::format("{} answered with an error ({}): see its log", server, text));
}

}  // namespace wxtoken::redis
