#include "net/stream.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "base/system.hpp"

namespace wxtoken::net {
namespace {

struct Endpoint {
  sockaddr_storage storage{};
  socklen_t size;

  Endpoint(const void* address, socklen_t length) : size(length) { std::memcpy(&storage, address, length); }
};

std::vector<Endpoint> look_up(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int error = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &first);
  if (error != 0) throw Outage(fmt::format("cannot resolve the name: {}", ::gai_strerror(error)));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{first, ::freeaddrinfo};
  std::vector<Endpoint> endpoints;
  for (const addrinfo* info = first; info != nullptr; info = info->ai_next) {
    endpoints.emplace_back(info->ai_addr, info->ai_addrlen);
  }
  return endpoints;
}

std::vector<Endpoint> resolve(const Address& address, LocalTime deadline) {
  if (address.is_unix()) {
    sockaddr_un path{.sun_family = AF_UNIX};
    if (address.host.size() >= sizeof path.sun_path) throw Error(Exit::config, "the socket's path is too long");
    std::ranges::copy(address.host, path.sun_path);
    return {Endpoint(&path, sizeof path)};
  }
  // Paging getaddrinfo in would show in a warm `get`.
  if (sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(address.port)};
      ::inet_pton(AF_INET, address.host.c_str(), &ipv4.sin_addr) == 1) {
    return {Endpoint(&ipv4, sizeof ipv4)};
  }

  // getaddrinfo has no deadline, so it gets a thread that can be left behind.
  std::packaged_task<std::vector<Endpoint>()> task([address] { return look_up(address); });
  auto result = task.get_future();
  std::thread thread(std::move(task));
  if (result.wait_for(deadline - real_system().now()) != std::future_status::ready) {
    thread.detach();
    throw Outage("cannot resolve the name: DNS did not answer in time");
  }
  thread.join();
  return result.get();
}

Fd connect_to(const Endpoint& endpoint, LocalTime deadline) {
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
  const std::vector<Endpoint> endpoints = resolve(address, deadline);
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
