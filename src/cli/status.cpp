#include "cli/status.hpp"

#include "cli/lock_place.hpp"
#include "cli/lock_report.hpp"
#include "cli/output.hpp"
#include "cli/report.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "notify/notify.hpp"
#include "status/metrics.hpp"

namespace wxtoken::cli {
namespace {

std::string line_of(const Json& json) { return json.dump() + "\n"; }

// People get the rows that could be read. A program could take those for all, and so gets only the error.
template <class Row>
status::Health list(const status::Listing<Row>& listing, const StatusOptions& options, const auto& as_json,
                    const auto& as_text) {
  const auto& [rows, gap] = listing;
  if (!gap) {
    print(options.json ? line_of(as_json(rows)) : as_text(rows));
    return status::Health::ok;
  }
  if (!options.json && !rows.empty()) print(as_text(rows));
  throw Error(*gap);
}

status::Health report_runs(host::Connections& connections, const StatusOptions& options) {
  const LockList found = list_locks(connections, options.names, options.local, &store::LockKeys::runs);
  const auto listing = status::read_runs(found.store, found.locks);
  if (!options.prometheus) {
    return list(listing, options, runs_json, [](const auto& rows) { return runs_text(rows, wants_colour()); });
  }
  if (listing.gap) throw Error(*listing.gap);
  print(runs_metrics(listing.rows));
  return status::Health::ok;
}

status::Health report_locks(host::Connections& connections, const StatusOptions& options) {
  const LockList found = list_locks(connections, options.names, options.local, &store::LockKeys::lease);
  auto listing = status::read_locks(found.store, found.locks);
  const auto is_free = [](const status::LockRow& row) { return !row.lease.record.held(row.lease.now()); };
  if (options.names.empty()) std::erase_if(listing.rows, is_free);
  return list(listing, options, locks_json, locks_text);
}

// The row of a platform's healthy merchants is called PLATFORM/*.
std::vector<std::string> app_names(std::vector<std::string> names) {
  for (std::string& name : names) {
    if (name.ends_with("/*")) name.resize(name.size() - 2);
  }
  return names;
}

status::Health report(const StatusOptions& options, const Common& common) {
  config::Config config = config::load(common.config_path);
  // The table has a row for each faulty app.
  const auto leave_out = [&](const Error& error) {
    if (options.locks || options.history) complain(error.what());
  };
  if (!options.locks) {
    config::select_apps(config, app_names(options.names), leave_out);
    if (config.apps.empty() && !config.bad_apps.empty()) throw config.bad_apps.front().error();
  } else if (options.local) {
    config.apps.clear();
  } else if (options.names.empty() && !config.file.empty()) {
    config::select_apps(config, {}, leave_out);
  }
  host::Connections connections(config, common.log);

  if (options.locks && (options.history || options.prometheus)) return report_runs(connections, options);
  if (options.locks) return report_locks(connections, options);
  if (options.history) {
    const auto text = [](const auto& rows) { return history_text(rows, wants_colour()); };
    return list(status::read_history(connections), options, history_json, text);
  }
  status::Status status = status::read_status(connections);
  if (!config.receivers.empty()) status.alerts = notify::undelivered(connections, !status.store.outage);
  if (status.alerts && !status.alerts->empty()) status.health = std::max(status.health, status::Health::warning);
  common.log.step("status", {{"state", name_of(status.health)}});
  if (options.prometheus) {
    print(status::status_metrics(status, wall_clock()));
  } else {
    print(options.json ? line_of(status_json(status, config)) : status_text(status, config, wants_colour()));
  }
  return status.health;
}

}  // namespace

void declare(Declare add, StatusOptions& options) {
  add.words("APP", "", options.names, "The apps to show, or with --locks the locks; default: all");
  auto json = add.flag("--json", options.json, "Print JSON");
  auto history = add.flag("--history", options.history, "Show the last renewals and failures, or with --locks runs");
  auto locks = add.flag("--locks", options.locks, "Show who holds which lock");
  add.flag("--local", options.local, "With --locks: this host's own locks").needs(locks);
  add.flag("--prometheus", options.prometheus, "Print Prometheus metrics, with --locks of recorded jobs")
      .excludes(json)
      .excludes(history);
}

// Any failure is "unknown", and the formats that programs read still get an answer.
int run(const StatusOptions& options, const Common& common) {
  try {
    return static_cast<int>(report(options, common));
  } catch (const std::exception& failure) {
    const Error error = as_error(failure);
    complain(error.what());
    best_effort([&] {
      if (options.prometheus && options.locks) print(runs_metrics(std::nullopt));
      if (options.prometheus && !options.locks)
        print(status::status_metrics({.health = status::Health::unknown}, wall_clock()));
      if (options.json) print(line_of(unknown_json(error)));
    });
    return static_cast<int>(status::Health::unknown);
  }
}

}  // namespace wxtoken::cli
