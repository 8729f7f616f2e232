#include "cli/merchant_summary.hpp"

#include <algorithm>

namespace wxtoken::cli {
namespace {

using status::Health;
using status::StatusRow;

// While Redis is down, every sound token has the same warning.
bool needs_a_look(const StatusRow& row) {
  const bool is_sound_copy = row.diagnosis.health == Health::warning && row.diagnosis.part == rules::Part::redis;
  return (row.diagnosis.health != Health::ok && !is_sound_copy) || row.is_paused() || !row.failures().empty();
}

}  // namespace

ShownRows sum_up_merchants(const status::Status& status) {
  ShownRows shown;
  for (auto first = status.rows.begin(); first != status.rows.end();) {
    const token::Credential& token = *first->credential;
    const auto last =
        std::find_if(first, status.rows.end(), [&](const StatusRow& row) { return row.credential->app != token.app; });
    if (token.account != nullptr && token.account->merchants) shown.merchants[token.name] = {};
    const auto platform = token.parent ? shown.merchants.find(token.parent->name) : shown.merchants.end();
    if (platform != shown.merchants.end()) ++platform->second.total;

    if (platform == shown.merchants.end() || std::any_of(first, last, needs_a_look)) {
      std::transform(first, last, std::back_inserter(shown.rows), [](const StatusRow& row) { return &row; });
    } else {
      MerchantSummary& summary = platform->second;
      ++summary.healthy;
      summary.health = std::max(summary.health, first->diagnosis.health);
      summary.least_time_left = std::min(summary.least_time_left, first->time_left());
      summary.fetches_today += first->fetches_today();
    }
    first = last;
  }
  return shown;
}

}  // namespace wxtoken::cli
