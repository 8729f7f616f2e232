#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "base/time.hpp"
#include "net/address.hpp"

// Byte streams with deadlines. A network failure is an Outage whose message is the bare cause.
namespace wxtoken::net {

class Stream {
 public:
  virtual ~Stream() = default;

  virtual void write(std::string_view bytes, LocalTime deadline) = 0;
  // Returns how many bytes were read, or 0 if the deadline passed first. The end of the stream is a failure.
  virtual std::size_t read(std::span<char> buffer, LocalTime deadline) = 0;
};

// A connected, non-blocking socket that children do not inherit. The deadline covers the name look-up too.
Fd dial(const Address& address, LocalTime deadline);

// The failure of a peer that let a deadline pass.
[[noreturn]] void time_out();

std::unique_ptr<Stream> plain_stream(Fd socket);

}  // namespace wxtoken::net
