// Which store and which keys the locks of a command line are in.
#pragma once

#include "cli/lock.hpp"
#include "host/connections.hpp"
#include "status/locks.hpp"

namespace wxtoken::cli {

struct LockPlace {
  store::Store& store;
  store::LockKeys keys;
  std::string title;  // for messages
};

// For an app's lock, that app must be the config's selected one. Without a name, the lock is called after `command`.
LockPlace locate_lock(host::Connections& connections, const WhichLock& which, const Words& command = {});

struct LockList {
  store::Store& store;
  std::vector<status::NamedLock> locks;
};

// The locks with these names. Without names: those for which the key `which` exists, and those of the config's apps.
LockList list_locks(host::Connections& connections, const Words& names, bool local,
                    std::string store::LockKeys::* which);

}  // namespace wxtoken::cli
