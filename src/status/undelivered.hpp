#pragma once

#include <string>

#include "base/time.hpp"

namespace wxtoken::status {

// A receiver of alerts that is not getting them.
struct Undelivered {
  std::string receiver;
  std::string host;  // that tried last
  std::string message;
  StoreTime at;
};

}  // namespace wxtoken::status
