#pragma once

#include "status/status.hpp"

// What `status` found, as text for people, JSON and Prometheus metrics. No I/O.
namespace wxtoken::cli {

std::string status_text(const status::Status& status, const config::Config& config, bool colour);
std::string history_text(const std::vector<status::HistoryRow>& rows, bool colour);

Json status_json(const status::Status& status, const config::Config& config);
Json unknown_json(const Error& cause);
Json history_json(const std::vector<status::HistoryRow>& rows);

std::string status_metrics(const status::Status& status, StoreTime now);

}  // namespace wxtoken::cli
