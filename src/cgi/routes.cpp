#include "cgi/routes.hpp"

#include "cgi/apps.hpp"
#include "cgi/keys.hpp"
#include "config/select.hpp"
#include "platform/catalog.hpp"
#include "platform/get.hpp"
#include "platform/receiver.hpp"
#include "status/metrics.hpp"
#include "token/token_json.hpp"

namespace wxtoken::cgi {
namespace {

using config::AppPath;

// An SDK would keep a token with an `expires_in` of 0 for ever, or not at all.
std::string wechat_body(Route route, const token::Token& token) {
  const std::int64_t seconds = whole_seconds(token.expires_in);
  if (seconds == 0) throw Error(Exit::unavailable, "the token is sure to work for less than a second");
  const Json json = Json::object({{"access_token", token.value.reveal()}, {"expires_in", seconds}});
  return (route == Route::wecom ? json.with({{"errcode", 0}, {"errmsg", "ok"}}) : json).dump();
}

// Without the rows of a platform or a merchant that is not the client's, and without their health.
status::Status clients_part(status::Status status, const config::Config& config, const config::Client& client) {
  std::erase_if(status.rows, [&](const status::StatusRow& row) {
    const std::string& name = row.credential->app;
    return !client.may_use(AppPath::parse(name)) &&
           std::ranges::count(config.bad_apps, name, &config::BadApp::name) == 0;
  });
  status.health = status.store.outage ? status::Health::warning : status::Health::ok;
  for (const status::StatusRow& row : status.rows) status.health = std::max(status.health, row.diagnosis.health);
  return status;
}

class Handler {
 public:
  Handler(const Request& request, config::Config config, const Log& log, Answer& answer)
      : request_(request), config_(std::move(config)), log_(log), answer_(answer) {}

  void run() {
    if (request_.route == Route::push) return receive_push();
    // Selecting apps copies the config, and need not copy these.
    const std::vector<config::Client> clients = std::exchange(config_.clients, {});
    const auto [client, why_not] = identify(clients, request_.key);
    if (client == nullptr) return refuse(Result::wrong_key, why_not);
    answer_.client = client->name;
    if (request_.route == Route::metrics) return give_metrics(*client);
    if (request_.route == Route::token) return give_by_name(*client);
    give_by_appid(*client);
  }

 private:
  void refuse(Result result, std::string detail) {
    answer_.result = result;
    answer_.detail = std::move(detail);
  }

  void give_by_name(const config::Client& client) {
    const AppPath path = AppPath::parse(request_.app);
    if (!is_defined(config_, path)) return refuse(Result::forbidden, "the config has no such app");
    answer_.app = path.app;
    if (!client.may_use(path)) return refuse(Result::forbidden, "it is not in the client's `apps`");
    give_token(path);
  }

  void give_by_appid(const config::Client& client) {
    const std::vector<AppPath> found = find_by_appid(config_, client, request_.app, log_);
    if (found.size() == 1) return give_token(found.front());
    refuse(Result::forbidden, found.empty() ? "none of the client's apps has this appid"
                                            : "several of the client's apps have this appid: make a client for each");
  }

  // Exit::usage means that what the client named does not exist. Other errors are passed on.
  template <class Step>
  bool refuses(Result result, const std::string& detail, const Step& step) {
    const std::optional<Error> error = error_from(step);
    if (error && error->code() != Exit::usage) throw Error(*error);
    if (error) refuse(result, detail);
    return error.has_value();
  }

  void give_token(const AppPath& path) {
    answer_.app = path.app;
    const auto select_it = [&] { config::select_app(config_, path.text()); };
    if (refuses(Result::forbidden, "the app is not a platform", select_it)) return;
    if (request_.malformed) {
      return refuse(Result::bad_request, "the ticket, the reported token or the grant_type is malformed");
    }
    const config::App& app = config_.apps.front();
    token::CredentialPtr credential;
    const auto name_it = [&] { credential = platform::credential_of(config_, app, request_.ticket.value_or("")); };
    if (refuses(Result::bad_request, "the app has no such ticket", name_it)) return;

    host::Connections connections(config_, log_);
    token::Token token;
    try {
      token = platform::get(connections, app, *credential,
                            {.rejected = request_.rejected, .check = request_.check, .only_if_dead = true});
    } catch (const Error& error) {
      if (error.code() == Exit::usage) return refuse(Result::forbidden, "the merchant is unknown or has left");
      // An unknown merchant could be a misplaced key.
      if (path.merchant.empty() || platform::has_merchant(connections, app, path.merchant)) {
        answer_.app = credential->name;
      }
      throw;
    }
    answer_.app = credential->name;
    answer_.fingerprint = token.value.fingerprint();
    answer_.body = is_wechat_shaped(request_.route)
                       ? wechat_body(request_.route, token)
                       : token_json(*credential, token, config_.redis.has_value()).dump() + "\n";
  }

  // As for `status --prometheus`, a failure is the state "unknown".
  void give_metrics(const config::Client& client) {
    status::Status status{.health = status::Health::unknown};
    const auto error = error_from([&] {
      select_apps_of(config_, client);
      host::Connections connections(config_, log_);
      status = clients_part(status::read_status(connections), config_, client);
    });
    if (error) answer_.detail = error->what();
    answer_.body = status_metrics(status, wall_clock());
  }

  void receive_push() {
    if (!is_defined(config_, {request_.app})) return refuse(Result::forbidden, "the config has no such app");
    answer_.app = request_.app;
    const config::App& app = config::select_app(config_, request_.app);
    const platform::Receipt receipt =
        platform::receive(config_, app, log_, {request_.timestamp, request_.nonce, request_.signature, request_.body});
    if (receipt.result == platform::Receipt::Result::refused) return refuse(Result::forbidden, receipt.detail);
    if (receipt.result == platform::Receipt::Result::unavailable) return refuse(Result::unavailable, receipt.detail);
    answer_.detail = receipt.detail;
    answer_.body = "success";
  }

  const Request& request_;
  config::Config config_;
  const Log& log_;
  Answer& answer_;
};

}  // namespace

void follow_route(const Request& request, config::Config config, const Log& log, Answer& answer) {
  Handler(request, std::move(config), log, answer).run();
}

}  // namespace wxtoken::cgi
