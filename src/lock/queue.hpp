#pragma once

#include "lock/lease.hpp"

// The rules of a lock's queue, as pure functions. The queue is a record of its own, so that no crowd of waiters can
// make the holder's renewal lose a compare-and-swap. Only fairness rests on it: the lease alone says who holds the
// lock.
namespace wxtoken::lock {

constexpr std::size_t max_waiters = 1000;

// So many waiters are listed one by one. Those behind them draw numbers, so that the record stays small.
constexpr std::size_t max_listed = 16;

// How long the head of the queue has to claim a free lock. Waiters write no heartbeats, so this is what a dead one
// costs the others.
constexpr Millis turn = 1800ms;

struct Waiter {
  std::string id;  // its owner id, or the number that it drew; also the end of its doorbell's channel
  StoreTime joined;
  StoreTime until;  // when it gives up
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("owner", self.id);
    field("joined", self.joined);
    field("until", self.until);
  }
};

// Waiters that drew consecutive numbers. Their ids are "SERIES-NUMBER".
struct Range {
  std::string series;
  std::int64_t first = 0;
  std::int64_t count = 0;
  StoreTime joined;  // the latest of them
  StoreTime until;   // the latest of them
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("series", self.series);
    field("first", self.first);
    field("count", self.count);
    field("joined", self.joined);
    field("until", self.until);
  }
};

struct Queue {
  static constexpr std::string_view kind = "queue";

  std::vector<Waiter> listed;
  std::vector<Range> numbered;
  std::string last_drawn_by;  // without it, two who draw at once would write the same record, and both succeed
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("waiters", self.listed);
    field("numbered", self.numbered);
    field("last_drawn_by", self.last_drawn_by);
  }
  // Never long, since its waiters may be dead. A live one writes it again in time.
  [[nodiscard]] Millis keep(StoreTime now) const;

  // The listed and the numbered, as one sequence.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Waiter at(std::size_t position) const;
  [[nodiscard]] std::optional<std::size_t> find(std::string_view id) const;
};

// The queue as it stands at one instant.
struct Line {
  std::size_t lapsed = 0;   // so many at its head gave up, or let their turn pass
  std::size_t waiting = 0;  // the rest
  StoreTime changes_at;     // when the lease or the current turn ends
};

Line line_at(const Queue& queue, const Lease& lease, StoreTime now);

// Whether the lock is free, and nobody is ahead of the waiter `id`.
bool is_turn_of(std::string_view id, const Queue& queue, const Lease& lease, StoreTime now);

// How long the waiter `id` may sleep if no wake-up comes: briefly near the head, and never for a whole turn.
Millis poll_interval(std::string_view id, const Queue& queue, const Lease& lease, StoreTime now);

// With the waiter at its end, where it may have another id. Nothing if the queue is full.
std::optional<Queue> joined(Queue queue, Waiter waiter, StoreTime now);

// Nothing if none of them is there.
std::optional<Queue> without(Queue queue, const std::vector<std::string>& ids);

}  // namespace wxtoken::lock
