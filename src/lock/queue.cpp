#include "lock/queue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace wxtoken::lock {
namespace {

std::size_t size_of(const Range& range) {
  return static_cast<std::size_t>(std::clamp<std::int64_t>(range.count, 0, max_waiters));
}

// The range that holds `position` of the numbered waiters, and the position inside it.
auto locate(auto& ranges, std::size_t position) {
  auto range = ranges.begin();
  for (; position >= size_of(*range); ++range) position -= size_of(*range);
  return std::pair{range, static_cast<std::int64_t>(position)};
}

void erase(Queue& queue, std::size_t position) {
  if (position < queue.listed.size()) {
    queue.listed.erase(queue.listed.begin() + static_cast<std::ptrdiff_t>(position));
    return;
  }
  const auto [range, offset] = locate(queue.numbered, position - queue.listed.size());
  Range behind = *range;
  behind.first += offset + 1;
  behind.count -= offset + 1;
  range->count = offset;
  queue.numbered.insert(std::next(range), std::move(behind));
  std::erase_if(queue.numbered, [](const Range& one) { return size_of(one) == 0; });
}

// A host that knows only of listed waiters still sees who is next.
void fill_list(Queue& queue) {
  while (queue.listed.size() < std::min(max_listed, queue.size())) {
    Waiter next = queue.at(queue.listed.size());
    erase(queue, queue.listed.size());
    queue.listed.push_back(std::move(next));
  }
}

}  // namespace

Millis Queue::keep(StoreTime now) const {
  Millis longest = 0ms;
  for (const Waiter& waiter : listed) longest = std::max(longest, waiter.until - now);
  for (const Range& range : numbered) longest = std::max(longest, range.until - now);
  return std::min(longest + 1s, 2 * linger);
}

std::size_t Queue::size() const {
  std::size_t count = listed.size();
  for (const Range& range : numbered) count += size_of(range);
  return count;
}

Waiter Queue::at(std::size_t position) const {
  if (position < listed.size()) return listed[position];
  const auto [range, offset] = locate(numbered, position - listed.size());
  return {fmt::format("{}-{}", range->series, range->first + offset), range->joined, range->until};
}

std::optional<std::size_t> Queue::find(std::string_view id) const {
  std::size_t position = 0;
  for (; position < listed.size(); ++position) {
    if (listed[position].id == id) return position;
  }
  const auto dash = id.rfind('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto number = parse_integer(id.substr(dash + 1));
  if (!number) return std::nullopt;
  for (const Range& range : numbered) {
    if (range.series == id.substr(0, dash) && *number >= range.first && *number < range.first + range.count) {
      return position + static_cast<std::size_t>(*number - range.first);
    }
    position += size_of(range);
  }
  return std::nullopt;
}

Line line_at(const Queue& queue, const Lease& lease, StoreTime now) {
  Line line{.waiting = queue.size(), .changes_at = lease.deadline};
  for (StoreTime& turn_ends = line.changes_at; line.waiting > 0; ++line.lapsed, --line.waiting) {
    const Waiter head = queue.at(line.lapsed);
    if (lease.held(now)) {
      if (now < head.until) break;
    } else {
      turn_ends = std::max(turn_ends, std::min(std::max(turn_ends, head.joined) + turn, head.until));
      if (now < turn_ends) break;
    }
  }
  return line;
}

bool is_turn_of(std::string_view id, const Queue& queue, const Lease& lease, StoreTime now) {
  if (lease.held(now)) return false;
  const Line line = line_at(queue, lease, now);
  return line.waiting == 0 || queue.find(id) == line.lapsed;
}

Millis poll_interval(std::string_view id, const Queue& queue, const Lease& lease, StoreTime now) {
  const Line line = line_at(queue, lease, now);
  const std::optional<std::size_t> position = queue.find(id);
  const auto ahead = static_cast<std::int64_t>(position >= line.lapsed ? *position - line.lapsed : line.waiting);
  return std::clamp<Millis>(line.changes_at - now, 1ms, std::min<Millis>(50ms * (ahead + 1), turn / 2));
}

std::optional<Queue> joined(Queue queue, Waiter waiter, StoreTime now) {
  const auto gave_up = [&](const auto& other) { return other.until <= now; };
  std::erase_if(queue.listed, gave_up);
  std::erase_if(queue.numbered, gave_up);
  fill_list(queue);
  if (queue.size() >= max_waiters) return std::nullopt;
  if (queue.size() < max_listed) {
    queue.listed.push_back(std::move(waiter));
    return queue;
  }
  // A new series needs a name that no waiter's id has, and this waiter may have named one before.
  if (queue.numbered.empty()) {
    queue.numbered.push_back({.series = fmt::format("{}.{}", waiter.id, now.time_since_epoch().count())});
  }
  Range& last = queue.numbered.back();
  ++last.count;
  last.joined = waiter.joined;
  last.until = std::max(last.until, waiter.until);
  queue.last_drawn_by = waiter.id;
  return queue;
}

std::optional<Queue> without(Queue queue, const std::vector<std::string>& ids) {
  const std::size_t before = queue.size();
  for (const std::string& id : ids) {
    if (const auto position = queue.find(id); position && *position < queue.size()) erase(queue, *position);
  }
  if (queue.size() == before) return std::nullopt;
  fill_list(queue);
  return queue;
}

}  // namespace wxtoken::lock
