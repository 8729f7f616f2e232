#include "sim/saboteur.hpp"

namespace wxtoken::sim {
namespace {

Json parsed(const std::optional<std::string>& record) { return Json::parse(record.value_or("")).value_or(Json{}); }

std::string attempt_in(const std::optional<std::string>& record) {
  return parsed(record)["attempt"].string().value_or("");
}

store::Snapshot as_if_written(store::Snapshot snapshot, const std::string& value) {
  snapshot.value = value;
  return snapshot;
}

}  // namespace

store::Snapshot Saboteur::with_own_announcement(const std::string& key, store::Snapshot snapshot) const {
  if (is_record(key) && announcement_ && snapshot.value == beneath_) snapshot.value = announcement_;
  return snapshot;
}

store::Snapshot Saboteur::swap(const std::string& key, const std::optional<std::string>& expected,
                               const std::string& value, Millis keep, store::Durability durability) {
  const Sabotage sabotage = world_.setup.sabotage;
  if (sabotage == Sabotage::confirmation) durability = store::Durability::relaxed;
  if (sabotage == Sabotage::refresh_token && key == refresh_token_key && !parsed(value)["uses"].is_null()) {
    process_.dealings.refresh_token_written_at = world_.now();
    return as_if_written(redis_.read(key), value);
  }
  if (sabotage == Sabotage::none || !is_record(key)) return redis_.swap(key, expected, value, keep, durability);

  const bool new_attempt = attempt_in(value) != attempt_in(expected);
  const bool is_late_report = new_attempt && attempt_in(value).ends_with("-late");
  if (sabotage == Sabotage::late_report && is_late_report) return as_if_written(redis_.read(key), value);

  if (sabotage == Sabotage::budget) {
    const std::string cleared = parsed(value).with({{"debt", Json{}}}).dump();
    const store::Snapshot after = redis_.swap(key, expected, cleared, keep, durability);
    return after.value == cleared ? as_if_written(after, value) : after;
  }

  const std::optional<std::string> stored = announcement_ && expected == announcement_ ? beneath_ : expected;
  if (sabotage == Sabotage::announcement && new_attempt && !is_late_report &&
      durability == store::Durability::confirmed) {
    beneath_ = stored;
    announcement_ = value;
    return read(key);
  }
  return redis_.swap(key, stored, value, keep, durability);
}

}  // namespace wxtoken::sim
