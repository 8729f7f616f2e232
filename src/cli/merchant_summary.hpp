// A platform may have thousands of merchants, so `status` shows only those that need a look, and counts the others.
#pragma once

#include <map>

#include "status/status.hpp"

namespace wxtoken::cli {

struct MerchantSummary {
  std::int64_t total = 0;
  std::int64_t healthy = 0;  // the rest of the members are about these
  status::Health health = status::Health::ok;
  Millis least_time_left = Millis::max();
  std::int64_t fetches_today = 0;
};

struct ShownRows {
  std::vector<const status::StatusRow*> rows;
  std::map<std::string, MerchantSummary> merchants;  // by the name of their platform
};

// A merchant that the command has named is always shown.
ShownRows sum_up_merchants(const status::Status& status);

}  // namespace wxtoken::cli
