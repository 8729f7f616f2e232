#include "net/resolve.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <resolv.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/blocked_signals.hpp"
#include "base/error.hpp"
#include "base/system.hpp"

// The C library waits five seconds for each nameserver, which is longer than our timeouts. Its settings are in `_res`,
// of which each thread has its own, so changing them touches neither other threads nor the environment of a job.
namespace wxtoken::net {
namespace {

// How long a nameserver has to itself before the next one is asked too.
constexpr Millis head_start = 250ms;

struct Answer {
  std::vector<SocketAddress> addresses;
  std::string failure = "cannot resolve the name: DNS did not answer in time";
};

Answer look_up(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  errno = 0;
  if (const int error = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &first)) {
    const bool local = error == EAI_SYSTEM || is_descriptor_limit(errno);
    return {.failure = local ? errno_text() : fmt::format("cannot resolve the name: {}", ::gai_strerror(error))};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{first, ::freeaddrinfo};
  Answer answer;
  for (const addrinfo* info = first; info != nullptr; info = info->ai_next) {
    answer.addresses.emplace_back(info->ai_addr, info->ai_addrlen);
  }
  return answer;
}

// Reads resolv.conf into this thread's settings.
int count_nameservers() { return res_init() == 0 ? _res.nscount : 0; }

// Has this thread start with the nameserver that is `skipped` places down the list, counting round.
void skip_nameservers(int skipped) {
  const int count = count_nameservers();
  if (count == 0) return;
  const auto rotate = [&](auto* list) { std::rotate(list, list + (skipped % count), list + count); };
  rotate(std::data(_res.nsaddr_list));
  rotate(std::data(_res._u._ext.nsaddrs));  // those on IPv6
  _res.options &= ~static_cast<unsigned long>(RES_ROTATE);
}

// For when no thread can be started. One second is the shortest wait that the C library has.
Answer look_up_on_this_thread(const Address& address) {
  count_nameservers();
  _res.retrans = 1;
  return look_up(address);
}

// Look-ups of one name that start with different nameservers. getaddrinfo cannot be cancelled, so each has a thread
// that may be left behind.
class Race : public std::enable_shared_from_this<Race> {
 public:
  // False if no thread can be started.
  bool start(const Address& address, int skipped) {
    // A thread that is left behind must not take the signals that `lock` waits for.
    const BlockedSignals blocked;
    try {
      std::thread([self = shared_from_this(), address, skipped] { self->run(address, skipped); }).detach();
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

  // Whether the race is decided by then.
  bool wait_until(LocalTime deadline) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, deadline - real_system().now(), [&] { return decided_; });
  }

  Answer answer() {
    const std::scoped_lock lock(mutex_);
    return answer_;
  }

 private:
  void run(const Address& address, int skipped) {
    if (skipped > 0) skip_nameservers(skipped);
    Answer answer = look_up(address);
    const std::scoped_lock lock(mutex_);
    if (decided_) return;
    // The first nameserver may only be slow, and know a private name that the others do not.
    decided_ = skipped == 0 || !answer.addresses.empty();
    answer_ = std::move(answer);
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Answer answer_;
  bool decided_ = false;
};

Answer look_up_in_time(const Address& address, LocalTime deadline) {
  const auto race = std::make_shared<Race>();
  if (!race->start(address, 0)) return look_up_on_this_thread(address);

  const Millis pause = std::min(head_start, (deadline - real_system().now()) / (MAXNS + 1));
  // The last turn is the first nameserver's again: a packet may have been lost, or `options rotate` passed it over.
  for (int skipped = 1; !race->wait_until(real_system().now() + pause) && skipped <= count_nameservers(); ++skipped) {
    if (!race->start(address, skipped)) return look_up_on_this_thread(address);
  }
  race->wait_until(deadline);
  return race->answer();
}

}  // namespace

SocketAddress::SocketAddress(const void* address, socklen_t length) : size(length) {
  std::memcpy(&storage, address, length);
}

std::string SocketAddress::ip() const {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(reinterpret_cast<const sockaddr*>(&storage), size, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
  return storage.ss_family == AF_INET6 ? fmt::format("[{}]", text.data()) : text.data();
}

std::vector<SocketAddress> resolve(const Address& address, LocalTime deadline) {
  if (address.is_unix()) {
    sockaddr_un path{.sun_family = AF_UNIX};
    if (address.host.size() >= sizeof path.sun_path) throw Error(Exit::config, "the socket's path is too long");
    std::ranges::copy(address.host, path.sun_path);
    return {SocketAddress(&path, sizeof path)};
  }
  // A thread and getaddrinfo would be a good part of a warm `get`.
  if (sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(address.port)};
      ::inet_pton(AF_INET, address.host.c_str(), &ipv4.sin_addr) == 1) {
    return {SocketAddress(&ipv4, sizeof ipv4)};
  }
  Answer answer = look_up_in_time(address, deadline);
  if (answer.addresses.empty()) throw Outage(answer.failure);
  return std::move(answer.addresses);
}

}  // namespace wxtoken::net
