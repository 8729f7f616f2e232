#pragma once

#include <string>

#include "base/file.hpp"
#include "base/spool.hpp"

namespace wxtoken::api {

// Where a reply goes. It is checked before the call, which may not be repeatable, and changed only by `write`.
// Its methods throw Exit::output.
class Destination {
 public:
  // "-" is stdout.
  explicit Destination(std::string path);

  // For the reply, while it arrives and is judged.
  [[nodiscard]] Spool make_spool() const;
  // A regular file is replaced in one step. Anything else is appended to.
  void write(const Spool& body) const;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  unsigned mode_ = 0666;
  Fd stream_;  // unless the path names a regular file, or stdout
};

}  // namespace wxtoken::api
