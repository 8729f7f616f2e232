#include "net/stream.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>
#include <vector>

#include "base/system.hpp"
#include "net/resolve.hpp"

namespace wxtoken::net {
namespace {

Fd connect_to(const SocketAddress& endpoint, LocalTime deadline) {
  Fd socket{::socket(endpoint.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!socket) throw Outage(errno_text());
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&endpoint.storage), endpoint.size) != 0) {
    if (errno != EINPROGRESS) throw Outage(errno_text());
    if (!ready(socket.get(), POLLOUT, deadline)) time_out();
    int error = 0;
    socklen_t size = sizeof error;
    ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    if (error != 0) throw Outage(errno_text(error));
  }
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

class PlainStream final : public Stream {
 public:
  explicit PlainStream(Fd socket) : socket_(std::move(socket)) {}

  void write(std::string_view bytes, LocalTime deadline) override {
    while (!bytes.empty()) {
      const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(count));
      } else if (errno != EAGAIN) {
        throw Outage(errno_text());
      } else if (!ready(socket_.get(), POLLOUT, deadline)) {
        time_out();
      }
    }
  }

  std::size_t read(std::span<char> buffer, LocalTime deadline) override {
    while (ready(socket_.get(), POLLIN, deadline)) {
      const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
      if (count > 0) return static_cast<std::size_t>(count);
      if (count == 0) throw Outage("the connection was closed");
      if (errno != EAGAIN) throw Outage(errno_text());
    }
    return 0;
  }

 private:
  Fd socket_;
};

}  // namespace

Fd dial(const Address& address, LocalTime deadline) {
  const Millis allowed = deadline - real_system().now();
  const std::vector<SocketAddress> endpoints = resolve(address, deadline);
  // A look-up that could not keep to the deadline must not have been in vain.
  if (real_system().now() >= deadline) deadline = real_system().now() + allowed;
  for (auto endpoint = endpoints.begin();; ++endpoint) {
    // Each of a name's addresses gets its share of the time, so that a silent one does not hide the rest.
    const auto left = endpoints.end() - endpoint;
    const LocalTime now = real_system().now();
    try {
      return connect_to(*endpoint, now + (deadline - now) / left);
    } catch (const Outage&) {
      if (left == 1) throw;
    }
  }
}

void time_out() { throw Outage("timed out"); }

std::unique_ptr<Stream> plain_stream(Fd socket) { return std::make_unique<PlainStream>(std::move(socket)); }

}  // namespace wxtoken::net
