#include "token/outputs.hpp"

#include <fmt/core.h>

#include "rules/life.hpp"
#include "rules/watch.hpp"

namespace wxtoken::token {
namespace {

using sink::Place;
using sink::Standing;

sink::Item item_in(const Seen& seen, StoreTime good_until) {
  const rules::Record& record = seen.record;
  return {.value = record.value,
          .is_dead = record.is_dead() || good_until <= seen.now(),
          .lifetime = record.lifetime(),
          .expires_at = record.expires_at - record.copy_offset,
          .good_until = good_until,
          .now = seen.now(),
          .local_now = seen.snapshot.asked,
          .previous = record.previous};
}

// What the output should be given, or have taken back. Nothing if it is best left as it is.
std::optional<sink::Item> item_of(const OutputState& output, const Seen& seen, const rules::Rules& rules) {
  const rules::Record& record = seen.record;
  if (!is_local(output.sink->place())) {
    const std::optional<StoreTime> until = publishable_until(record, rules, seen.now());
    if (!until && !record.is_dead()) return std::nullopt;
    return item_in(seen, until.value_or(record.expires_at));
  }
  // With no record to go by, a file lasts as long as the token that was written to it.
  if (record.value.empty()) return output.held.ttl == 0ms ? std::optional{sink::Item{.is_dead = true}} : std::nullopt;
  const sink::Item item = item_in(seen, over_at(record, rules));
  return item.is_dead || serves(record, seen.now()) ? std::optional{item} : std::nullopt;
}

bool calls_for_writing(Standing standing, const sink::Item& item) {
  return item.is_dead ? standing == Standing::dead : standing != Standing::current;
}

// Whether a key holds something that lasts at least as long as our token.
bool outlasts(const store::Snapshot& held, const Seen& seen) {
  return held.ttl && held.asked + *held.ttl + sink::ttl_tolerance >= seen.snapshot.local(seen.record.expires_at);
}

class Publisher {
 public:
  Publisher(const Context& context, Trust trust) : context_(context), records_(context.records), trust_(trust) {}

  // `preloaded` is null if the output has not been read.
  void serve(const sink::Sink& sink, const OutputState* preloaded) {
    // Each of these would wait for Redis too.
    const int outages_to_skip_it = sink.place() == Place::shared_redis ? 1 : 2;
    if (outages_ >= outages_to_skip_it || (trust_ == Trust::copy && sink.place() == Place::shared_redis)) return;
    if (context_.log.verbose()) context_.log.step("publish", {{"key", sink.name()}});
    try {
      const bool was_read = preloaded != nullptr && !preloaded->error;
      OutputState output{&sink, was_read ? preloaded->held : sink.read(context_.connections)};
      if (!bring_up_to_date(output, was_read && !records_.is_adopted()) || trust_ == Trust::copy) return;
      records_.note(
          {.what = "overwritten", .reason = "publish", .message = "another program's token was in " + sink.name()});
    } catch (const Outage& outage) {
      published_.outage = outage.what();
      ++outages_;
    } catch (const Error& error) {
      (is_local(sink.place()) ? published_.local_errors : published_.key_errors).push_back(error);
    }
  }

  Published result() && { return std::move(published_); }

 private:
  // The output is read before the record, and written only if it is unchanged, so a slow publisher never puts back an
  // older token. Returns whether another program's token was overwritten.
  bool bring_up_to_date(OutputState& output, bool record_is_newer) {
    constexpr int max_rounds = 4;
    const sink::Sink& sink = *output.sink;
    bool displaced = false;
    for (int round = 0; round < max_rounds; ++round) {
      if (round > 0 || !record_is_newer) records_.read();
      const std::optional<sink::Item> item = item_of(output, records_.seen(), context_.rules());
      if (!item) break;
      const Standing standing = sink.compare(output.held, *item);
      if (!calls_for_writing(standing, *item) || !may_write(output, standing)) break;
      if (standing == Standing::undelivered) {
        published_.deliveries.push_back({&sink, *item});
        break;
      }
      output.held = sink.write(context_.connections, output.held, *item);
      displaced = displaced || standing == Standing::other_token;
      // Had we been paused before the write, an output that was filled and emptied again would have looked unchanged.
      if (item->is_dead || (standing != Standing::missing && sink.compare(output.held, *item) == Standing::current))
        break;
    }
    return displaced;
  }

  [[nodiscard]] bool may_write(const OutputState& output, Standing standing) const {
    if (is_local(output.sink->place()) || (standing != Standing::other_token && standing != Standing::outdated))
      return true;
    // A host that is not cut off may have put a newer token there.
    if (trust_ == Trust::copy) return !outlasts(output.held, records_.seen());
    if (standing == Standing::outdated || trust_ == Trust::works) return true;
    throw Error(
        Exit::unavailable,
        fmt::format("another program's token was left in {}, as the probe could not confirm ours: see `wxtoken status`",
                    output.sink->name()));
  }

  const Context& context_;
  RecordStore& records_;
  Trust trust_;
  int outages_ = 0;
  Published published_;
};

}  // namespace

Standing standing_of(const OutputState& output, const Seen& seen, const rules::Rules& rules) {
  const sink::Item unpublished{.value = seen.record.value, .previous = seen.record.previous};
  return output.sink->compare(output.held, item_of(output, seen, rules).value_or(unpublished));
}

bool needs_work(const OutputState& output, const Seen& seen, const rules::Rules& rules) {
  const std::optional<sink::Item> item = item_of(output, seen, rules);
  return output.error || (item && calls_for_writing(standing_of(output, seen, rules), *item));
}

bool casts_suspicion(const OutputState& output, const Seen& seen, const rules::Rules& rules) {
  if (output.error || is_local(output.sink->place())) return false;
  const Standing standing = standing_of(output, seen, rules);
  return standing == Standing::missing || standing == Standing::other_token;
}

bool has_local_outputs(const Credential& credential) {
  return std::ranges::any_of(credential.outputs, sink::is_local, &sink::Sink::place);
}

std::vector<Error> local_failures(const Credential& credential) {
  std::vector<Error> failures;
  for (const auto& sink : credential.outputs) {
    if (std::optional<Error> failure = sink->last_failure()) failures.push_back(std::move(*failure));
  }
  return failures;
}

std::vector<Error> Published::errors() const {
  std::vector<Error> all = local_errors;
  all.insert(all.end(), key_errors.begin(), key_errors.end());
  return all;
}

Error summary_of(const std::vector<Error>& errors) {
  if (errors.size() == 1) return errors.front();
  return {std::ranges::max(errors, {}, &Error::code).code(),
          fmt::format("{} ({} more of its outputs failed: see `wxtoken doctor`)", errors.front().what(),
                      errors.size() - 1)};
}

Published publish(const Context& context, const std::vector<OutputState>& preloaded, Trust trust) {
  Publisher publisher(context, trust);
  const auto& outputs = context.credential.outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i)
    publisher.serve(*outputs[i], i < preloaded.size() ? &preloaded[i] : nullptr);
  return std::move(publisher).result();
}

void remove_ended_files(Connections& connections, const Credential& credential) {
  for (const auto& sink : credential.outputs) {
    if (sink->place() != Place::file) continue;
    best_effort([&] {
      const OutputState output{sink.get(), sink->read(connections)};
      if (needs_work(output, {}, credential.rules)) sink->write(connections, output.held, {.is_dead = true});
    });
  }
}

}  // namespace wxtoken::token
