// Prometheus's text format. Every metric is a gauge, and its name gets the prefix "wxtoken_".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "status/status.hpp"

namespace wxtoken::status {

// The lines that come before a metric's samples.
std::string metric_header(std::string_view name, std::string_view help);

// A whole metric that has no labels.
std::string single_metric(std::string_view name, std::string_view help, std::int64_t value);

// Outside text, escaped to stand between a label's quotes.
std::string label_value(std::string_view text);

// What `status --prometheus` prints.
std::string status_metrics(const Status& status, StoreTime now);

}  // namespace wxtoken::status
