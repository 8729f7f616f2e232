#include "notify/notify.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "notify/channel.hpp"
#include "status/secret_access.hpp"

namespace wxtoken::notify {
namespace {

View look(host::Connections& connections, const Tick& tick) {
  const config::Config& config = connections.config();
  try {
    return view_of(tick, status::read_status(connections), config, witness_of(config));
  } catch (const Error& error) {
    // The command line names a merchant that is unknown or has left, which says nothing about the store.
    if (error.code() == Exit::usage) return {.witness = witness_of(config)};
    return view_of(error, config, witness_of(config));
  }
}

std::vector<Error> tell_all(host::Connections& connections, const View& view) {
  std::vector<Error> errors;
  for (const config::Receiver& receiver : connections.config().receivers) {
    std::optional<Error> error;
    try {
      error = Channel(connections, receiver).tell(view);
    } catch (const std::exception& failure) {
      error = as_error(failure);
    }
    connections.log().step("notify", {{"receiver", receiver.name}, {"result", error ? "failed" : "ok"}});
    if (error) errors.emplace_back(error->code(), fmt::format("{}: {}", receiver.name, error->what()));
  }
  return errors;
}

std::string intention(host::Connections& connections, const config::Receiver& receiver, const View& view) {
  try {
    const std::optional<Message> message = Channel(connections, receiver).preview(view);
    if (!message) return "nothing to send";
    return "would send, unless the run changes it:\n  " + replace_all(message->text, "\n", "\n  ");
  } catch (const Error& error) {
    return "would not send: " + printable(error.what());
  }
}

std::optional<Failure> failure_of(host::Connections& connections, const config::Receiver& receiver, bool store_works) {
  const config::Config& config = connections.config();
  try {
    return Channel(connections, receiver).failure(store_works);
  } catch (const Outage&) {
    return Channel::failure_known_here(config, receiver);
  } catch (const Error& error) {
    if (status::may_be_only_for_the_timer(receiver.url)) return Channel::failure_known_here(config, receiver);
    return Failure{config.host, error.what(), wall_clock()};
  }
}

}  // namespace

std::vector<Error> after_tick(host::Connections& connections, const Tick& tick) {
  if (connections.config().receivers.empty()) return {};
  return tell_all(connections, look(connections, tick));
}

std::vector<Error> after_job(host::Connections& connections, const Job& job) {
  const config::Config& config = connections.config();
  if (config.receivers.empty()) return {};
  std::vector<Error> errors = tell_all(connections, view_of(job, config, witness_of(config)));
  // The job's user may not be able to load the URL, and cron would mail that after every good run.
  if (job.exit_status == 0) std::erase_if(errors, [](const Error& error) { return error.code() == Exit::config; });
  return errors;
}

std::string dry_run(host::Connections& connections, bool has_all_apps) {
  if (connections.config().receivers.empty()) return "";
  const View view = look(connections, {.has_all_apps = has_all_apps, .is_dry_run = true});
  std::string text;
  for (const config::Receiver& receiver : connections.config().receivers) {
    text += fmt::format("{}: {}\n", receiver.name, intention(connections, receiver, view));
  }
  return text;
}

std::vector<status::Undelivered> undelivered(host::Connections& connections, bool store_works) {
  std::vector<status::Undelivered> found;
  for (const config::Receiver& receiver : connections.config().receivers) {
    if (const auto failure = failure_of(connections, receiver, store_works)) {
      found.push_back({receiver.name, failure->host, failure->message, failure->at});
    }
  }
  return found;
}

}  // namespace wxtoken::notify
