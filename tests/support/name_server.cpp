#include "support/name_server.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <memory>
#include <stdexcept>

#include "support/wait.hpp"

namespace wxtoken::test {
namespace {

using namespace std::string_literals;

// RFC 1035, section 4.1.
std::string answer_to(const std::string& query, const std::string& zone) {
  constexpr std::size_t header_size = 12;
  const std::size_t name_end = query.find('\0', header_size);
  const bool exists = query.substr(0, name_end).ends_with(zone);
  const bool has_address = exists && query.substr(name_end + 1, 2) == "\0\1"s;
  const std::string header =
      query.substr(0, 2) + (exists ? "\x81\x80" : "\x81\x83") + "\0\1\0"s + (has_address ? '\1' : '\0') + "\0\0\0\0"s;
  const std::string question = query.substr(header_size, name_end + 5 - header_size);
  return header + question + (has_address ? "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x7f\0\0\1"s : "");
}

}  // namespace

NameServer::NameServer(const std::string& ip, NameServerOptions options) : options_(std::move(options)) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(ip.c_str(), "53", &hints, &found) != 0) throw std::invalid_argument(ip + " is no address");
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address{found, ::freeaddrinfo};
  socket_ = Descriptor(::socket(address->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (::bind(socket_.get(), address->ai_addr, address->ai_addrlen) != 0) {
    throw std::runtime_error("cannot serve DNS on " + ip);
  }
  thread_.start([this] { serve(); });
}

NameServer::~NameServer() { ::shutdown(socket_.get(), SHUT_RD); }

void NameServer::serve() {
  while (true) {
    std::string query(512, '\0');
    sockaddr_storage client{};
    socklen_t size = sizeof client;
    auto* address = reinterpret_cast<sockaddr*>(&client);
    if (::recvfrom(socket_.get(), query.data(), query.size(), 0, address, &size) <= 0) return;
    ++queries_;
    if (options_.silent) continue;
    let_pass(options_.delay);
    const std::string answer = answer_to(query, options_.zone);
    ::sendto(socket_.get(), answer.data(), answer.size(), 0, address, size);
  }
}

}  // namespace wxtoken::test
