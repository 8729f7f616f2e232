#pragma once

#include <optional>
#include <vector>

#include "base/error.hpp"

namespace wxtoken::status {

// What could be read of many keys.
template <class Row>
struct Listing {
  std::vector<Row> rows;
  std::optional<Error> gap;  // why the first unreadable key is missing from the rows

  void note(const std::optional<Error>& error) {
    if (!gap) gap = error;
  }
};

}  // namespace wxtoken::status
