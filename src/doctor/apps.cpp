#include <fmt/core.h>

#include <algorithm>

#include "doctor/doctor.hpp"
#include "issuer/http_issuer.hpp"
#include "net/url.hpp"
#include "platform/catalog.hpp"
#include "platform/health.hpp"
#include "rules/hold.hpp"
#include "rules/life.hpp"
#include "status/status.hpp"
#include "tick/worker_pool.hpp"

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

class AppDoctor {
 public:
  AppDoctor(host::Connections& connections, const token::CredentialState& state, bool was_read)
      : connections_(connections),
        state_(state),
        credential_(*state.credential),
        account_(*credential_.account),
        was_read_(was_read),
        issuer_(connections.issuer_of(credential_)) {}

  Checks run() {
    try {
      if (!credential_.parent) check_credentials();
      if (was_read_) check_record();
      for (std::size_t i = 0; i < credential_.outputs.size(); ++i) {
        check_output(*credential_.outputs[i], i < state_.outputs.size() ? &state_.outputs[i] : nullptr);
      }
    } catch (const Error& error) {
      add(failed, error.what());
    }
    return std::move(checks_);
  }

 private:
  void add(Check::Result result, std::string text) {
    // Several keys fail alike when their Redis is down.
    if (std::ranges::count(checks_, text, &Check::text) > 0) return;
    checks_.push_back({result, "app " + credential_.name, std::move(text)});
  }
  [[nodiscard]] Millis timeout() const { return credential_.rules.request_timeout; }

  [[nodiscard]] bool fetch_is_harmless() const {
    return credential_.rules.refetch != issuer::Refetch::replaces && !credential_.rules.consumes_input;
  }

  void check_credentials() {
    if (!credential_.renewed_here) return add(ok, "no secret is named, so this host only reads");
    if (const auto error = error_from([&] { (void)account_.secret.load(); })) {
      return add(failed,
                 fmt::format("{}; `refresh` needs the secret: supply it, or run `doctor` as the user who has it",
                             error->what()));
    }
    if (fetch_is_harmless()) return check_by_fetching();
    check_reachability(/*skip=*/0);
    check_last_fetch();
  }

  [[nodiscard]] bool awaits_first_push() const {
    if (!account_.merchants) return false;
    const auto app = std::ranges::find(connections_.config().apps, credential_.app, &config::App::name);
    return state_.seen.record.value.empty() && platform::awaits_first_push(connections_, *app);
  }

  void check_record() {
    if (state_.error) return add(failed, state_.error->what());
    if (state_.lives_apart && credential_.rules.refetch == rules::Refetch::replaces) {
      add(warning,
          "another app or host sends this issuer another request, so this app keeps a token of its own; if both mean "
          "the same token, each fetch ends the other's: give them the same request");
    }
    if (awaits_first_push()) return;  // which `check_platforms` reports
    // After a failed check, the state of the token is only its consequence.
    if (std::ranges::count(checks_, failed, &Check::result) == 0) {
      const status::Diagnosis diagnosis = status::assess(state_, /*is_copy=*/false);
      if (diagnosis.health != status::Health::ok) add(warning, diagnosis.problem + " (see `wxtoken status`)");
      if (credential_.rules.has_probe && serves(state_.seen.record, state_.seen.now())) {
        check_by_probing(state_.seen.record.value);
      }
    }
  }

  // `preloaded` is null if the store is down.
  void check_output(const sink::Sink& sink, const token::OutputState* preloaded) {
    if (preloaded == nullptr && sink.place() == sink::Place::shared_redis) return;
    token::OutputState output = preloaded != nullptr ? *preloaded : token::OutputState{&sink};
    if (preloaded == nullptr) output.error = error_from([&] { output.held = sink.read(connections_); });
    if (output.error) return add(failed, output.error->what());

    const sink::Standing standing = standing_of(output, state_.seen, credential_.rules);
    if (standing == sink::Standing::other_encoding) {
      return add(failed,
                 fmt::format("the published key {} is in another encoding: correct `publish`, or delete the key",
                             sink.name()));
    }
    // One that is up to date shows that the timer's user may do what this one may not.
    if (const auto error = error_from([&] { sink.check(); }))
      return add(standing == sink::Standing::current ? warning : failed, error->what());
    if (sink.place() == sink::Place::file) add(ok, sink.name() + " can be written");
    if (sink.place() == sink::Place::command) add(ok, sink.name() + " is found, and was not run");
    if (sink.place() == sink::Place::other_redis) add(ok, "the published key " + sink.name() + " can be read");
    if (const auto failure = sink.last_failure()) add(warning, std::string("at the last tick, ") + failure->what());
  }

  // The reply is not stored, and kills nothing.
  void check_by_fetching() {
    const std::size_t routes = account_.token_urls().size();
    for (std::size_t endpoint = 0; endpoint < routes; ++endpoint) {
      const issuer::Fetched outcome = issuer_->fetch({.endpoint = endpoint, .timeout = timeout()});
      const auto* trouble = std::get_if<issuer::Trouble>(&outcome);
      if (trouble != nullptr && trouble->network && endpoint + 1 < routes) {
        add(warning, trouble->message);
        continue;
      }
      if (trouble != nullptr) return add(failed, trouble->message);
      add(ok, "the issuer accepts this secret from this host");
      if (endpoint + 1 < routes) check_reachability(/*skip=*/endpoint + 1);
      return;
    }
  }

  // Any HTTP answer to a bare request shows that the way is open.
  void check_reachability(std::size_t skip) {
    const std::vector<std::string> urls = account_.token_urls();
    bool any_works = skip > 0;
    for (std::size_t i = skip; i < urls.size(); ++i) {
      const net::Request request{.url = net::parse_http_url(urls[i]).value_or(net::HttpUrl{}).origin + "/",
                                 .timeout = timeout()};
      const issuer::Exchange reply = issuer::exchange(connections_.http(), request, *account_.provider, {});
      if (reply.response.delivery == net::Response::Delivery::answered) {
        any_works = true;
        add(ok, reply.origin + " answers");
      } else {
        add(any_works || i + 1 < urls.size() ? warning : failed,
            read_trouble(reply).value_or(issuer::Trouble{}).message);
      }
    }
  }

  // A fetch would replace the token, so the last one has to speak for the secret.
  void check_last_fetch() {
    if (was_read_) {
      const std::vector<rules::Failure>& failures = state_.seen.record.failures;
      const rules::Caller us{connections_.config().host, issuer_->secret_digest()};
      const auto failure = std::ranges::find(failures, us, &rules::Failure::caller);
      if (failure != failures.end() && failure->refusal) return add(failed, failure->message);
    }
    if (!credential_.rules.consumes_input)
      return add(ok, "the secret is not tried, as a fetch would replace the token");
    if (const auto error = was_read_ ? lack_of_grant(state_.seen.record.refresh, credential_.rules) : std::nullopt)
      return add(failed, error->what());
    add(ok, "the secret is not tried, as a fetch would spend the refresh token");
  }

  void check_by_probing(const Secret& token) {
    const issuer::Verdict verdict = issuer_->probe(token, timeout());
    if (verdict.liveness == issuer::Liveness::alive) return add(ok, "the stored token works");
    if (verdict.liveness == issuer::Liveness::unknown) {
      return add(warning, "the stored token could not be tried: " + verdict.why_unknown);
    }
    add(failed, fmt::format("the issuer refuses the stored token: run `wxtoken get {0} | wxtoken get {0} --rejected - "
                            ">/dev/null`, and find the other program that fetches",
                            credential_.name));
  }

  host::Connections& connections_;
  const token::CredentialState& state_;
  const token::Credential& credential_;
  const issuer::Account& account_;
  bool was_read_;  // false if the store is down
  std::unique_ptr<issuer::Issuer> issuer_;
  Checks checks_;
};

}  // namespace

Checks check_apps(host::Connections& connections, bool store_works) {
  const token::Catalog catalog = platform::named_catalog(connections);
  std::vector<token::CredentialState> states = token::unread(catalog);
  Checks checks;
  try {
    if (store_works) {
      store::Store& shared = connections.shared_without_retries();
      states = read_states(connections, shared, catalog);
      add_renewals(shared, states);
    }
  } catch (const Error& error) {
    checks.push_back({failed, "store", error.what()});
    store_works = false;
  }

  std::vector<Checks> by_credential(states.size());
  tick::WorkerPool pool;
  for (std::size_t i = 0; i < states.size(); ++i) {
    pool.add(*catalog[i], [&, i](token::Connections& own) {
      by_credential[i] = AppDoctor(dynamic_cast<host::Connections&>(own), states[i], store_works).run();
    });
  }
  pool.run(connections, states.size());

  for (const Checks& some : by_credential) checks.insert(checks.end(), some.begin(), some.end());
  std::ranges::move(check_platforms(connections), std::back_inserter(checks));
  return checks;
}

}  // namespace wxtoken::doctor
