#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

#include "base/time.hpp"
#include "net/address.hpp"

namespace wxtoken::net {

// What connect(2) takes.
struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size;

  SocketAddress(const void* address, socklen_t length);
  // Of a TCP address: "192.0.2.1" or "[2001:db8::1]".
  [[nodiscard]] std::string ip() const;
};

// Looks the name up as the system does, but does not wait for a silent nameserver while there is another one. With no
// thread to spare, it may take a few seconds longer than the deadline allows. A failure is an Outage with the bare
// cause.
std::vector<SocketAddress> resolve(const Address& address, LocalTime deadline);

}  // namespace wxtoken::net
