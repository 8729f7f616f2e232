// When a token is probed, and what its record says about its health. Pure.
#pragma once

#include "rules/request.hpp"
#include "rules/rules.hpp"

namespace wxtoken::rules {

// On what terms a probe is sent, or another caller's is taken for ours.
struct ProbeTerms {
  StoreTime since;        // a probe that was sent after this will do
  Millis spacing{};       // from the last one
  bool from_web = false;  // only another HTTP client's probe will do
};

// Whether the issuer has refused the probe for its quota, so that it is left alone for a while.
bool probe_is_resting(const Record& record, StoreTime now);

// When the last probe was sent that `host` can take for its own. One host's bad network must not silence the others.
StoreTime last_probe_for(const Record& record, const std::string& host);

// The probe that a tick owes the token: on evidence that it may have died, or else once in `probe_every`.
std::optional<ProbeTerms> probe_of_tick(const Record& record, const Rules& rules, const Request& request,
                                        StoreTime now);

// The probe for a token that is reported, or in doubt.
ProbeTerms probe_of_get(const Rules& rules, const Request& request, StoreTime now);

// With the result of a probe that was sent when the record was `probed`, for a command that began at `since`. Nothing
// if the result is already void.
std::optional<Record> judged(Record record, const Rules& rules, const Record& probed, StoreTime sent_at,
                             StoreTime since, const issuer::Verdict& verdict, const std::string& host,
                             bool from_web = false);

// When the issuer last issued the token, returned it again, or accepted it in a probe.
StoreTime confirmed_at(const Record& record, const Rules& rules);

// Counts a token that something other than our own fetch has ended early.
void note_death(Record& record, StoreTime now);

// How many tokens in a row have died that way, if it is more than one and the last was recent. Otherwise zero.
std::int64_t recent_deaths(const Record& record, StoreTime now);

// With what is wrong with this host's outputs; `message` is empty if nothing is. Nothing if the record says so already.
std::optional<Record> with_output_failure(Record record, const std::string& host, const std::string& message,
                                          StoreTime now);

// Whether its host has reported it lately.
bool is_current(const OutputFailure& failure, StoreTime now);

}  // namespace wxtoken::rules
