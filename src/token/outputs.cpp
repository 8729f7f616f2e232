#include "token/outputs.hpp"

#include <fmt/core.h>

#include "rules/life.hpp"

namespace wxtoken::token {
namespace {

using sink::Standing;

// The record as it may be published, or taken back if it is dead.
std::optional<sink::Item> item_of(const Seen& seen, const rules::Rules& rules) {
  const rules::Record& record = seen.record;
  const std::optional<StoreTime> until = publishable_until(record, rules, seen.now());
  if (!until && !record.is_dead()) return std::nullopt;
  return sink::Item{.value = record.value,
                    .is_dead = record.is_dead(),
                    .lifetime = record.lifetime(),
                    .expires_at = record.expires_at,
                    .good_until = until.value_or(record.expires_at),
                    .now = seen.now(),
                    .previous = record.previous};
}

bool calls_for_writing(Standing standing, const sink::Item& item) {
  return item.is_dead ? standing == Standing::dead : standing != Standing::current;
}

// The output is read before the record, and written only if it is unchanged, so a slow publisher never puts back an
// older token. Returns whether another program's token was overwritten.
bool bring_up_to_date(const Context& context, const sink::Sink& sink, store::Snapshot held, bool record_is_newer,
                      bool known_to_work) {
  constexpr int max_rounds = 4;
  bool displaced = false;
  for (int round = 0; round < max_rounds; ++round) {
    if (round > 0 || !record_is_newer) context.records.read();
    const std::optional<sink::Item> item = item_of(context.records.seen(), context.rules());
    if (!item) break;
    const Standing standing = sink.compare(held, *item);
    if (!calls_for_writing(standing, *item)) break;
    if (standing == Standing::other_token && !known_to_work) {
      throw Error(
          Exit::unavailable,
          fmt::format(
              "another program's token was left in {}, as the probe could not confirm ours: see `wxtoken status`",
              sink.name()));
    }
    held = sink.write(context.connections, held, *item);
    displaced = displaced || standing == Standing::other_token;
    // Had we been paused before the write, an output that was filled and emptied again would have looked unchanged.
    if (item->is_dead || (standing != Standing::missing && sink.compare(held, *item) == Standing::current)) break;
  }
  return displaced;
}

}  // namespace

Standing standing_of(const OutputState& output, const Seen& seen, const rules::Rules& rules) {
  const sink::Item unpublished{.value = seen.record.value, .previous = seen.record.previous};
  return output.sink->compare(output.held, item_of(seen, rules).value_or(unpublished));
}

bool needs_work(const OutputState& output, const Seen& seen, const rules::Rules& rules) {
  const std::optional<sink::Item> item = item_of(seen, rules);
  return output.error || (item && calls_for_writing(standing_of(output, seen, rules), *item));
}

bool casts_suspicion(const OutputState& output, const Seen& seen, const rules::Rules& rules) {
  if (output.error) return false;
  const Standing standing = standing_of(output, seen, rules);
  return standing == Standing::missing || standing == Standing::other_token;
}

Error summary_of(const std::vector<Error>& errors) {
  if (errors.size() == 1) return errors.front();
  return {errors.front().code(), fmt::format("{} ({} more keys failed: see `wxtoken refresh --dry-run`)",
                                             errors.front().what(), errors.size() - 1)};
}

Published publish(const Context& context, const std::vector<OutputState>& surveyed, bool known_to_work) {
  Published published;
  const auto& outputs = context.credential.outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const sink::Sink& sink = *outputs[i];
    const bool was_read = i < surveyed.size() && !surveyed[i].error;
    if (context.log.verbose()) context.log.step("publish", {{"key", sink.name()}});
    try {
      store::Snapshot held = was_read ? surveyed[i].held : sink.read(context.connections);
      if (!bring_up_to_date(context, sink, std::move(held), was_read && !context.records.is_adopted(), known_to_work))
        continue;
      context.records.note(
          {.what = "overwritten", .reason = "publish", .message = "another program's token was in " + sink.name()});
    } catch (const Outage& outage) {
      published.outage = outage.what();
      break;  // each of the others would wait for Redis too
    } catch (const Error& error) {
      published.errors.push_back(error);
    }
  }
  return published;
}

}  // namespace wxtoken::token
