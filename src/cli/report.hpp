#pragma once

#include "status/status.hpp"

// What `status` found, as text for people and as JSON. No I/O.
namespace wxtoken::cli {

std::string status_text(const status::Status& status, const config::Config& config, bool colour);
std::string history_text(const std::vector<status::HistoryRow>& rows, bool colour);

Json status_json(const status::Status& status, const config::Config& config);
Json unknown_json(const Error& cause);
Json history_json(const std::vector<status::HistoryRow>& rows);

}  // namespace wxtoken::cli
