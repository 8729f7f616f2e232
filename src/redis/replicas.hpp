#pragma once

#include "redis/client.hpp"

// Has replicas confirm a write, so that a failover cannot lose it.
namespace wxtoken::redis {

// Returns once as many replicas as `wait_replicas` asks for have the client's last write. If that is unset, one replica
// must have it under Sentinel or Cluster, unless none is connected or the server lacks ROLE or WAIT.
// Throws Outage if the connection that wrote is lost, and Error if too few replicas confirm.
void await_replicas(Client& client);

// Which of ROLE and WAIT this server lacks, as some hosted ones do.
std::vector<std::string> missing_replica_commands(Connection& primary);

}  // namespace wxtoken::redis
