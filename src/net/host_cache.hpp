#pragma once

#include <map>
#include <string>

#include "base/time.hpp"
#include "net/address.hpp"

namespace wxtoken::net {

// The addresses of the hosts that an HTTP client talks to. libcurl is not left to look them up, because it fails
// without a spare thread and waits for a silent nameserver.
class HostCache {
 public:
  // An entry for CURLOPT_RESOLVE, or "" if libcurl needs none. Throws as `resolve` does.
  std::string entry_for(const Address& address, LocalTime deadline);

 private:
  struct Entry {
    std::string text;
    LocalTime expires_at;
  };

  std::map<Address, Entry> entries_;
};

}  // namespace wxtoken::net
