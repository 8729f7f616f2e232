#pragma once

#include "ops/status.hpp"

// What `status` found, as text for people, JSON and Prometheus metrics. No I/O.
namespace wxtoken::cli {

std::string status_text(const ops::Status& status, const config::Config& config, bool colour);
std::string history_text(const std::vector<ops::HistoryRow>& rows, bool colour);

Json status_json(const ops::Status& status, const config::Config& config);
Json unknown_json(const Error& cause);
Json history_json(const std::vector<ops::HistoryRow>& rows);

std::string status_metrics(const ops::Status& status, StoreTime now);

}  // namespace wxtoken::cli
