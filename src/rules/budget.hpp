#pragma once

#include "base/error.hpp"
#include "rules/record.hpp"
#include "rules/rules.hpp"

// The limits on replacing requests, which keep any fault or caller from burning the account's quota. Pure functions.
namespace wxtoken::rules {

// No command fetches one credential more often, whatever the store does.
constexpr int max_fetches_per_command = 4;

// The bucket is this deep, and regains one request every 10 minutes or eighth of a lifetime.
constexpr std::int64_t budget_depth = 10;

// The error for a need that the limits do not allow now.
std::optional<Error> over_budget(const Record& record, const Rules& rules, const Need& need, StoreTime now);

// With one more request counted, and charged to the bucket if it is a replacing one.
Spending charged(const Record& record, const Rules& rules, const Need& need, StoreTime now);

// `spending`, or that of `record` where that is higher.
Spending greater(const Spending& spending, const Record& record, StoreTime now);

// Since midnight in China, which is taken to be when WeChat resets its quotas.
std::int64_t fetches_today(const Record& record, StoreTime now);

}  // namespace wxtoken::rules
