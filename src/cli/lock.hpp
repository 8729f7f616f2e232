// `wxtoken lock` and `wxtoken unlock`.
#pragma once

#include "cli/command.hpp"

namespace wxtoken::cli {

// How `lock` and `unlock` name a lock and its owner.
struct WhichLock {
  MaybeWord name;
  MaybeWord app;
  MaybeWord owner;
  bool local = false;
};

struct LockOptions {
  static constexpr Synopsis synopsis{
      "lock", "[NAME] [-- CMD [ARG...]]", "Take a lock, or run a command under one",
      "  wxtoken lock import --wait 5m --timeout 1h --record -- ./import.sh\n"
      "  wxtoken lock --once 50s -q -E 0 -- ./report.sh    # one host of the fleet runs it\n"
      "  owner=$(wxtoken lock deploy --ttl 30m --desc \"release 4.2\")"};

  WhichLock which;
  Words command;
  std::optional<Millis> ttl;
  std::optional<Millis> wait;
  std::optional<Millis> hold;
  std::optional<Millis> once;
  std::optional<Millis> timeout;
  bool record = false;
  MaybeWord description;
  MaybeWord user;
  MaybeWord message;
  std::optional<int> busy_exit;
  bool quiet = false;
  bool nonblock = false;   // flock's, and our default
  bool exclusive = false;  // the same
};

void declare(Declare add, LockOptions& options);
int run(const LockOptions& options, const Common& common);

struct UnlockOptions {
  static constexpr Synopsis synopsis{"unlock", "{--owner ID | --force} NAME", "Free a lock",
                                     "  wxtoken unlock deploy --owner \"$owner\"\n"
                                     "  wxtoken unlock --app shop --force"};

  WhichLock which;
  bool force = false;
};

void declare(Declare add, UnlockOptions& options);
int run(const UnlockOptions& options, const Common& common);

}  // namespace wxtoken::cli
