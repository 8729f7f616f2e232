#include "token/refresh_token.hpp"

#include <fmt/core.h>

#include "rules/hold.hpp"
#include "rules/refresh_token.hpp"
#include "token/fetch.hpp"
#include "token/file_claim.hpp"
#include "token/vault.hpp"

namespace wxtoken::token {
namespace {

using rules::RefreshToken;
using Change = std::optional<RefreshToken>;

Vault<RefreshToken> vault_of(const Context& context) {
  return {context.connections, context.records.store(), context.credential.refresh_token_key};
}

RefreshToken check_in(const Vault<RefreshToken>& vault, const std::string& host, StoreTime now) {
  return vault.revise([&](const RefreshToken& known, const RefreshToken& stored,
                          StoreTime at) { return checked_in(known, stored, host, at); },
                      now);
}

// Nothing if it may not be used now.
Change announce(const Context& context, const std::string& use_id, Millis wait, bool is_forced) {
  const Vault<RefreshToken> vault = vault_of(context);
  const std::string& host = context.connections.process().host;
  // A reply that the disk could not take might be lost.
  vault.update_file([](RefreshToken token) {
    ++token.disk_trials;
    return Change{token};
  });
  const std::optional<Millis> uptime = context.records.store().uptime(context.credential.refresh_token_key);
  try {
    RefreshToken token = vault.revise(
        [&](const RefreshToken& known, const RefreshToken& stored, StoreTime now) {
          RefreshToken next = checked_in(known, stored, host, now, uptime ? now - *uptime : StoreTime{});
          const rules::Record& record = context.records.seen().record;
          const bool may_send = find_use(next, use_id) == nullptr &&
                                !hold_on(state_of(next, record), record, context.rules(), is_forced ? host : "", now);
          return may_send ? announced(std::move(next), use_id, wait, now) : next;
        },
        context.records.now());
    return find_use(token, use_id) != nullptr ? Change{std::move(token)} : std::nullopt;
  } catch (const Error&) {
    // The announcement may stand, although no replica or no disk has it.
    best_effort([&] {
      if (const RefreshToken token = vault.read(); find_use(token, use_id) != nullptr)
        vault.add(withdrawn(token, use_id));
    });
    throw;
  }
}

// The disk comes first. If that has it, a later tick can take it to the store.
void save(const Context& context, const RefreshToken& news) {
  const Vault<RefreshToken> vault = vault_of(context);
  const LocalTime deadline = context.system().now() + rules::reply_wait;
  while (true) {
    const bool on_disk =
        best_effort([&] { vault.update_file([&](const RefreshToken& token) { return Change{merged(token, news)}; }); });
    if (best_effort([&] { vault.add(news); }) || on_disk || context.system().now() >= deadline) return;
    context.system().sleep(200ms);
  }
}

}  // namespace

void sync_refresh_token(const Context& context) {
  claim_refresh_token_file(context.connections, context.records.store(), context.credential);
  const std::string& host = context.connections.process().host;
  // The record is read first, and written only if it is unchanged, so an older state never replaces a newer one.
  context.records.update([&](const rules::Record& record, StoreTime now) {
    return with_state_of(check_in(vault_of(context), host, now), record);
  });
}

std::optional<issuer::Fetched> spend_refresh_token(const Context& context, issuer::FetchOptions options,
                                                   bool is_forced) {
  const LocalTime began = context.system().now();
  const StoreTime sent_at = context.records.now();
  const std::string use_id = context.system().random_id();
  const Change token = announce(context, use_id, options.timeout, is_forced);
  if (!token) return std::nullopt;
  context.log.step("announce", {{"attempt", use_id}});

  options.input = token->value;
  std::optional<issuer::Fetched> outcome;
  // After a long pause, the others may have given up on us.
  const Millis awaited_for = find_use(*token, use_id)->awaited_until - sent_at;
  const bool in_time = context.system().now() - began < std::min(context.rules().request_timeout, awaited_for);
  const std::optional<Error> error = error_from([&] {
    if (in_time) outcome = context.issuer.fetch(options);
  });
  const std::string& host = context.connections.process().host;
  save(context, outcome ? concluded(*token, use_id, *outcome, host, sent_at) : withdrawn(*token, use_id));
  if (error) throw Error(*error);
  return outcome;
}

void authorize(Connections& connections, const Credential& credential, const std::optional<Secret>& value,
               StoreTime now) {
  store::Store& shared = connections.database(std::nullopt);
  const Vault<RefreshToken> vault(connections, shared, credential.refresh_token_key);
  const std::string& host = connections.process().host;
  claim_refresh_token_file(connections, shared, credential);
  RefreshToken known;
  if (!value) {
    known = vault.sync();  // this host's disk alone may not know that the displaced one has been used
  } else if (!best_effort([&] { known = vault.read(); })) {
    known = vault.read_file();
  }
  const Secret chosen = value.value_or(token_to_undo_to(known));
  if (chosen.empty()) {
    throw Error(Exit::usage,
                "there is no earlier refresh token to go back to: it was used up, or the new one has worked");
  }
  const Change news = authorized(known, chosen, host, now);
  vault.update_file([&](const RefreshToken& on_disk) { return Change{merged(on_disk, news.value_or(known))}; });
  try {
    // If it is no news, the store may have lost it, and another host may have its successor.
    const RefreshToken stored = news ? vault.add(*news) : check_in(vault, host, now);
    RecordStore records(connections, credential, shared, nullptr);
    records.read();
    records.update([&](const rules::Record& record, StoreTime) { return with_state_of(stored, record); });
  } catch (const Error& error) {
    throw Error(
        error.code(),
        fmt::format("the refresh token is on this host's disk, and the next `wxtoken refresh` here stores it, but {}",
                    error.what()));
  }
}

}  // namespace wxtoken::token
