#pragma once

#include "token/record_store.hpp"

namespace wxtoken::token {

// All that a step needs to work on one credential in one store.
struct Context {
  Connections& connections;
  const Credential& credential;
  issuer::Issuer& issuer;
  RecordStore& records;
  const Log& log;
  LocalTime deadline;

  [[nodiscard]] const rules::Rules& rules() const { return credential.rules; }
  [[nodiscard]] System& system() const { return connections.system(); }
  [[nodiscard]] Millis time_left() const { return deadline - system().now(); }
};

}  // namespace wxtoken::token
