#pragma once

#include "host/connections.hpp"
#include "status/listing.hpp"
#include "status/undelivered.hpp"
#include "token/credential_state.hpp"

// What `status` shows. Nothing here fetches or writes.
namespace wxtoken::status {

using rules::Part;

// The values are the exit statuses of a monitoring plugin.
enum class Health { ok = 0, warning = 1, critical = 2, unknown = 3 };

std::string_view name_of(Health health);

struct Diagnosis {
  Health health = Health::ok;
  Part part = Part::none;
  std::string problem;
};

struct StatusRow : token::CredentialState {
  Diagnosis diagnosis;

  // Zero if there is no token, or it is dead.
  [[nodiscard]] Millis time_left() const;
  [[nodiscard]] std::int64_t fetches_today() const;
  // Each host's last one, while it is recent.
  [[nodiscard]] std::vector<rules::Failure> failures() const;
  [[nodiscard]] std::vector<rules::OutputFailure> output_failures() const;
  // When the token was last known to work. Zero if there is none.
  [[nodiscard]] StoreTime confirmed_at() const;
};

struct StoreStatus {
  std::string kind;  // "redis", "sentinel", "cluster" or "local"
  std::string where;
  std::optional<std::string> outage;  // then the rows describe this host's copies
  Millis latency{};
};

struct Status {
  Health health = Health::ok;
  StoreStatus store;
  std::vector<StatusRow> rows;
  std::optional<std::vector<Undelivered>> alerts;  // added by the caller, if the config has receivers
};

// Pure.
Diagnosis assess(const token::CredentialState& state, bool is_copy);

Status read_status(host::Connections& connections);

struct HistoryRow {
  std::string label;
  rules::Event event;
};

// Oldest first.
Listing<HistoryRow> read_history(host::Connections& connections);

}  // namespace wxtoken::status
