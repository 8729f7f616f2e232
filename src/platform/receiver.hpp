#pragma once

#include "config/config.hpp"
#include "platform/push.hpp"

namespace wxtoken::platform {

struct Receipt {
  enum class Result {
    accepted,     // it is stored, or is of no concern to us
    refused,      // it is not from the issuer, or not for this app
    unavailable,  // it could not be checked or stored
  };

  Result result = Result::refused;
  std::string detail;  // for the log; it holds no secret
};

// Checks a push, and stores it on this host's disk and in Redis; one of them is enough. It returns in time for an
// answer within 3 s, and throws no Error. The caller must have no other thread.
Receipt receive(const config::Config& config, const config::App& app, const Log& log, const Push& push);

// Throws Exit::config if one is not named, cannot be loaded or is malformed. Only the old key can be done without, so
// its failure goes to `old_key_error`.
PushKeys load_push_keys(const issuer::Account& account, std::optional<Error>& old_key_error);

}  // namespace wxtoken::platform
