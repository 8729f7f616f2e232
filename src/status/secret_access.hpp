#pragma once

#include <unistd.h>

#include <cerrno>

#include "base/secret.hpp"

namespace wxtoken::status {

// A variable, or a file that is closed to us, may well be there for the timer. Then it is no fault if we cannot load
// it.
inline bool may_be_only_for_the_timer(const SecretSource& secret) {
  if (secret.kind != SecretSource::Kind::file) return secret.kind == SecretSource::Kind::variable;
  return ::access(secret.where.reveal().c_str(), R_OK) != 0 && errno == EACCES;
}

}  // namespace wxtoken::status
