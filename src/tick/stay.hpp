#pragma once

#include "token/source.hpp"

namespace wxtoken::tick {

// Decides when a tick comes back to a credential whose token ends before the next tick: once to renew it, and for its
// files and commands until it has a successor or is over. A tick stays for one token only.
class Stay {
 public:
  explicit Stay(const token::Credential& credential) : credential_(&credential) {}

  // Takes the outcome of each visit in turn, with the time when it `began`, and gives the time of the next.
  std::optional<LocalTime> after(const token::Outcome& outcome, LocalTime began);

 private:
  const token::Credential* credential_;
  bool has_visited_ = false;
  std::unique_ptr<const token::Seen> first_;
};

}  // namespace wxtoken::tick
