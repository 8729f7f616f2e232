#include "net/host_cache.hpp"

#include <vector>

#include "base/system.hpp"
#include "base/text.hpp"
#include "net/resolve.hpp"

namespace wxtoken::net {

std::string HostCache::entry_for(const Address& address, LocalTime deadline) {
  const std::string& host = address.host;
  if (is_ip_literal(host) || host == "localhost" || host.ends_with(".localhost")) return "";

  Entry& entry = entries_[address];
  if (real_system().now() >= entry.expires_at) {
    std::vector<std::string> ips;
    for (const SocketAddress& found : resolve(address, deadline)) ips.push_back(found.ip());
    entry = {address.text() + ":" + join(ips, ","), real_system().now() + 1min};
  }
  return entry.text;
}

}  // namespace wxtoken::net
