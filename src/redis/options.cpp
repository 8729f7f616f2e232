#include "redis/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace wxtoken::redis {

Options Options::defaults_for(Shape shape) {
  if (shape == Shape::single) return {};
  // Five seconds of retries outlast the election that ends a failover.
  return {.shape = shape, .retries = 20, .retry_interval = 250ms};
}

std::string Options::describe() const {
  std::vector<std::string> names(addresses.size());
  std::ranges::transform(addresses, names.begin(), &net::Address::text);
  std::string text = join(names, ",");
  if (shape == Shape::sentinel) text = fmt::format("{} via Sentinel {}", master, text);
  if (shape == Shape::cluster) text = "Cluster " + text;
  return db == 0 ? text : fmt::format("{} db {}", text, db);
}

}  // namespace wxtoken::redis
