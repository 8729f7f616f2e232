#pragma once

#include "config/config.hpp"
#include "config/table.hpp"

namespace wxtoken::config {

// Reads [redis] into `config.redis` and `config.prefix`.
void read_redis(const Table& table, Config& config);

// Reads each [publish_redis.NAME] into `config.publish_redis`.
void read_publish_redis(const Table& tables, Config& config);

}  // namespace wxtoken::config
