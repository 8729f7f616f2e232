#include "tick/plan.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "rules/life.hpp"
#include "rules/watch.hpp"
#include "token/executor.hpp"
#include "token/request_lock.hpp"

namespace wxtoken::tick {
namespace {

using rules::Decision;
using token::CredentialState;

bool fetches(const Decision& step) { return step.need && !step.obstacle; }

std::string intention(const CredentialState& state, const Decision& step) {
  const token::Credential& credential = *state.credential;
  const auto& [record, at] = state.seen;
  if (step.obstacle) return fmt::format("would not fetch: {}", step.obstacle->what());
  if (!credential.renewed_here) return "would not fetch: this host has no secret, and only keeps its copy";
  if (step.need) {
    const bool kills = step.need->replaces(credential.rules) && !record.value.empty();
    const std::string_view reason = step.need->reason == "unsettled" ? "a fetch was cut short" : step.need->reason;
    return fmt::format("would fetch ({}){}", reason, kills ? ", replacing the stored token" : "");
  }
  if (step.action == rules::Action::probe) return "would probe the token, and fetch only if it is dead";
  if (step.until)
    return fmt::format("would wait {} for it to end, and fetch then", format_duration(*step.until - at.now));
  return fmt::format("fresh; due in {}", format_duration(due_at(record, credential.rules) - at.now));
}

std::string intention(const token::OutputState& output, const CredentialState& state, const Decision& step) {
  using enum sink::Standing;
  const std::string name = output.sink->name();
  const bool is_command = output.sink->place() == sink::Place::command;
  if (output.error)
    return fmt::format("would not {} {}: {}", is_command ? "run" : "publish to", name, output.error->what());
  const sink::Standing standing = standing_of(output, state.seen, state.credential->rules);
  if (standing == other_encoding) return "would not publish to " + name + ", which holds another encoding";
  if (standing == dead && !fetches(step)) return "would remove the dead token from " + name;
  std::string writes = (is_command ? "would run " : "would publish to ") + name;
  if (const auto failure = output.sink->last_failure()) return fmt::format("would try again: {}", failure->what());
  if (is_command && standing != current) return writes;
  if (standing == other_token)
    return writes + ", over another program's token" + (step.action == rules::Action::probe ? ", if ours works" : "");
  if (standing == dead) return writes + ", over the dead token";
  if (standing == current) return writes + ", if the fetch brings a new value";
  return writes + (standing == missing ? ", which is missing" : ", which is out of date");
}

// In `state` alone. Returns whether that gave it another token.
bool restore_from_copy(token::Connections& connections, CredentialState& state) {
  if (state.error || connections.copies() == nullptr) return false;
  const token::Credential& credential = *state.credential;
  const token::LocalCopy copy(connections, credential);
  auto& [record, at] = state.seen;
  const Secret before = record.value;
  record = reconciled(record, credential.rules, local_view_of(credential, &copy, at), at.now).value_or(record);
  return !record.value.empty() && record.value != before;
}

}  // namespace

Decision first_step(token::Connections& connections, const CredentialState& state, rules::Request request) {
  const token::Credential& credential = *state.credential;
  std::optional<Error> error = state.error;
  if (!error) {
    error =
        error_from([&] { identify(request, connections.process(), credential, *connections.issuer_of(credential)); });
  }
  if (error) return {.action = rules::Action::refuse, .obstacle = error};
  request.since = state.seen.now();
  request.suspect = request.purpose == rules::Purpose::tick && is_suspect(state);
  token::note_renewal(request, state.renewal);
  return decide(state.seen.record, credential.rules, request, state.seen.now());
}

std::string dry_run(token::Connections& connections, const token::Catalog& catalog, const rules::Request& request) {
  store::Store& shared = connections.database(std::nullopt);
  std::vector<CredentialState> states = read_states(connections, shared, catalog);
  add_renewals(shared, states);
  std::string text;
  for (CredentialState& state : states) {
    const bool is_restored = restore_from_copy(connections, state);
    // --force is for tokens, not for their tickets.
    const Decision step =
        first_step(connections, state,
                   state.credential->name != state.credential->app && request.purpose == rules::Purpose::force
                       ? rules::Request{rules::Purpose::tick}
                       : request);
    const auto say = [&](const std::string& what) { text += printable(state.credential->name + ": " + what) + "\n"; };
    if (is_restored) say("would restore the record from this host's copy");
    say(intention(state, step));
    if (has_local_outputs(*state.credential) && !fetches(step) && !step.until &&
        next_look(state.seen.record, state.credential->rules, state.seen.now()))
      say("would stay until it is renewed or ends, for the files and commands of this host");
    for (const token::OutputState& output : state.outputs) {
      if (!state.error && (fetches(step) || needs_work(output, state.seen, state.credential->rules)))
        say(intention(output, state, step));
    }
  }
  return text;
}

}  // namespace wxtoken::tick
