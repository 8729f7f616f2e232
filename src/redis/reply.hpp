#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/address.hpp"

// Redis's replies and what its errors mean. No I/O.
namespace wxtoken::redis {

using Command = std::vector<std::string>;

struct Reply {
  enum class Type { nil, text, integer, array, error };

  Type type = Type::nil;
  std::string text;
  std::int64_t integer = 0;
  std::vector<Reply> items;

  [[nodiscard]] bool is_error() const { return type == Type::error; }
  // Nil past the end, so that a reply of the wrong shape needs no checks of its own.
  const Reply& operator[](std::size_t index) const;
};

// A Cluster node's "that key is elsewhere".
struct Redirect {
  net::Address to;
  bool once = false;  // ASK: only this command goes there
};

// Nothing unless `error` is a MOVED or an ASK that names its target. `from` is the node that sent it.
std::optional<Redirect> parse_redirect(std::string_view error, const net::Address& from);

// The nodes in a reply to CLUSTER NODES.
std::vector<net::Address> parse_cluster_nodes(std::string_view table, const net::Address& from, bool only_with_slots);

// One value of a reply to INFO. Empty if it is missing.
std::string info_field(std::string_view info, const std::string& name);

// Whether the server is up but asks for patience, as when it loads its data or a slot is moving.
bool is_passing(std::string_view error);

// Whether the server refused a write because it is a replica.
bool is_read_only(std::string_view error);

// Whether the server does not offer the command to anyone. A right that this user lacks is another matter.
bool is_missing_command(std::string_view error);

// Whether this state in a reply to ROLE is that of a replica that follows its primary.
bool is_live_link(std::string_view state);

// Whether a primary's reply to ROLE lists a replica that follows it.
bool lists_live_replica(const Reply& role);

// Throws the Error that explains an error reply from `server` to a command on `key`.
[[noreturn]] void throw_refusal(std::string_view error, std::string_view server, std::string_view key);

}  // namespace wxtoken::redis
