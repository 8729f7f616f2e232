#include "redis/connection.hpp"

#include <fmt/core.h>

#include <array>

#include "base/system.hpp"
#include "base/text.hpp"

namespace wxtoken::redis {
namespace {

Error select_refused(std::string_view server, std::int64_t db, std::string_view how) {
  return {Exit::config, fmt::format("{} refused SELECT {} ({}): check the database number", server, db, how)};
}

}  // namespace

template <class Io>
auto Connection::naming_the_server(const Io& io) {
  try {
    return io();
  } catch (const Outage& outage) {
    throw Outage(fmt::format("{} is unavailable: {}", name_, outage.what()));
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", name_, error.what()));
  }
}

Connection::Connection(net::Address address, const Options& options, Peer peer)
    : address_(std::move(address)),
      name_(fmt::format("{} at {}", peer == Peer::data ? "Redis" : "Sentinel", address_.text())),
      timeout_(options.timeout) {
  open(options, peer);
  if (peer == Peer::sentinel || options.db == 0 || select(options.db)) return;

  // A proxy hangs up on a command that it lacks, and so does a dying server. Only the proxy does it again after a PING.
  open(options, peer);
  const Command ping{"PING"};
  send({&ping, 1});
  if (!select(options.db)) throw select_refused(name_, options.db, "it hung up, as a proxy does");
}

void Connection::open(const Options& options, Peer peer) {
  stream_ = naming_the_server([&] {
    if (options.tls) options.tls->prepare();
    Fd socket = net::dial(address_, real_system().now() + timeout_);
    // The handshake has its own time, since looking up the name may have used up the first.
    return options.tls ? options.tls->connect(std::move(socket), address_.host, real_system().now() + timeout_)
                       : net::plain_stream(std::move(socket));
  });
  decoder_ = Decoder();
  may_want_tls_ = !options.tls && !address_.is_unix();
  if (peer == Peer::sentinel) {
    log_in(options.sentinel_login, "sentinel_password");
  } else {
    log_in(options.login, "password");
  }
}

std::vector<Reply> Connection::send(std::span<const Command> commands, Millis blocks_for) {
  std::string bytes;
  for (const Command& command : commands) bytes += encode(command);
  naming_the_server([&] { stream_->write(bytes, real_system().now() + timeout_); });

  std::vector<Reply> replies;
  while (replies.size() < commands.size()) {
    std::optional<Reply> reply;
    try {
      reply = receive(real_system().now() + timeout_ + blocks_for);
    } catch (const Outage& outage) {
      if (!may_want_tls_) throw;
      throw Outage(fmt::format("{} (if it expects TLS, set redis.tls = true)", outage.what()));
    }
    if (!reply) throw Outage(fmt::format("{} is unavailable: timed out after {}", name_, format_duration(timeout_)));
    may_want_tls_ = false;
    replies.push_back(std::move(*reply));
  }
  return replies;
}

Reply Connection::call(const Command& command, Millis blocks_for) {
  Reply reply = std::move(send({&command, 1}, blocks_for).front());
  if (reply.is_error()) throw_refusal(reply.text, name_, command.front());
  return reply;
}

std::optional<Reply> Connection::receive(LocalTime deadline) {
  return naming_the_server([&] {
    std::array<char, 8192> buffer;  // NOLINT(*-member-init): filled by the read
    std::optional<Reply> reply = decoder_.next();
    while (!reply) {
      const std::size_t count = stream_->read(buffer, deadline);
      if (count == 0) break;
      decoder_.feed({buffer.data(), count});
      reply = decoder_.next();
    }
    return reply;
  });
}

void Connection::log_in(const Login& login, std::string_view setting) {
  if (login.username.empty() && !login.password.named()) return;
  Command command{"AUTH", login.password.load().reveal()};
  if (!login.username.empty()) command.insert(command.begin() + 1, login.username);
  const Reply reply = send({&command, 1}).front();
  if (!reply.is_error()) return;
  if (is_passing(reply.text) || reply.text.starts_with("DENIED")) throw_refusal(reply.text, name_, "AUTH");
  // The server's own text is left out: one that lacks AUTH quotes the password.
  const std::string_view cause = contains(reply.text, "without any password") || contains(reply.text, "no password")
                                     ? "has no password, but we sent one: remove"
                                     : "refused our password (WRONGPASS): check the user name and";
  throw Error(Exit::config, fmt::format("{} {} redis.{}", name_, cause, setting));
}

bool Connection::select(std::int64_t db) {
  const Command command{"SELECT", std::to_string(db)};
  const LocalTime deadline = real_system().now() + timeout_;
  Reply reply;
  try {
    reply = send({&command, 1}).front();
  } catch (const Outage&) {
    if (real_system().now() >= deadline) throw;
    return false;
  }
  if (!reply.is_error()) return true;
  if (is_passing(reply.text) || reply.text.starts_with("NOAUTH")) throw_refusal(reply.text, name_, "SELECT");
  throw select_refused(name_, db, abbreviate(reply.text, 80));
}

Outage deposed(const Connection& server) {
  return Outage(server.name() + " is no longer the primary: a failover is under way");
}

}  // namespace wxtoken::redis
