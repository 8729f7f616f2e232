#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// What a run comes to.
namespace wxtoken::sim {

/// The promises that a run checks.
namespace broken {
constexpr std::string_view dead_token = "a dead token was printed";
constexpr std::string_view wrong_life = "a token's life was misstated";
constexpr std::string_view older_published = "an older token was published over a newer one";
constexpr std::string_view fetch_limit = "one command fetched more than four times";
constexpr std::string_view from_the_future = "a record from the future was believed";
constexpr std::string_view outlived_tick = "a dead token outlived a tick";
constexpr std::string_view lost_grant = "a grant was lost needlessly";
constexpr std::string_view budget = "the budget was exceeded";
constexpr std::string_view two_holders = "a lock had two live holders";
constexpr std::string_view fence = "a fencing number did not rise";
constexpr std::string_view hang = "a command overran its deadline";
constexpr std::string_view failure = "a command failed although nothing was wrong";
}  // namespace broken

/// What wxtoken cannot see or help, and the manual says so. Nothing else excuses a broken promise.
namespace excuse {
constexpr std::string_view late_request = "dead: a request arrived after a later one, and was not yet reported";
constexpr std::string_view outsider = "dead: another program's fetch, before the next tick";
constexpr std::string_view revoked = "dead: revoked by the issuer, before the next tick";
constexpr std::string_view forced_copy = "dead: a forced refresh, while reading a copy or its restored record";
constexpr std::string_view twice_copy = "dead: replaced twice within the overlap, while reading either";
constexpr std::string_view trusted_copy = "dead: replaced, while reading a trusted copy";
constexpr std::string_view lagging_replica = "dead: replaced, while reading a lagging replica";
constexpr std::string_view unreported = "dead: Redis lost the attempt, and its sender had not yet reported";
constexpr std::string_view lost_attempt = "dead: a failover lost the attempt despite WAIT";
constexpr std::string_view after_probe = "dead: just after a probe";
constexpr std::string_view unknown_age = "expired: a WeCom token's age was unknown on first sight";
constexpr std::string_view clock_step =
    "expired or dead: Redis's clock was set back by more than the record could show";
constexpr std::string_view reply_lost = "grant lost: no disk got the reply";
constexpr std::string_view reply_stranded =
    "grant lost: no host that had the reply reached the store before the next request was due";
constexpr std::string_view lock_lost = "two holders: a flush, or a failover that lost confirmed writes";
constexpr std::string_view lock_broken = "two holders: unlock --force";
constexpr std::string_view same_fence = "same fence: decided in one millisecond, and Redis lost the first grant";
constexpr std::string_view held_back = "slow recovery: a backoff or the budget still held fetches back";
constexpr std::string_view out_of_forces = "no recovery: revocations had used up the day's forced refreshes";
}  // namespace excuse

struct Violation {
  std::string_view promise;
  std::string detail;
};

/// Keyed by string literals.
using Tally = std::map<std::string_view, std::int64_t>;

struct Report {
  std::vector<Violation> violations;
  Tally events;
  Tally excuses;
  std::string trace;  // if one was asked for
};

}  // namespace wxtoken::sim
