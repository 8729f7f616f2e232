#include "issuer/error_tables.hpp"

#include <array>
#include <vector>

namespace wxtoken::issuer {
namespace {

using enum Fault;

constexpr std::string_view fix_secret = "correct the app's secret; it may have been reset, or be another appid's";
constexpr std::string_view fix_appid = "check the app's appid, which is case-sensitive";
constexpr std::string_view fix_route = "check `endpoints`, and that no proxy rewrites the request";
constexpr std::string_view allow_ip = "add {ip} to the account's IP allow-list, then run `wxtoken refresh --now`";
constexpr std::string_view approve =
    "have the account's administrator approve {ip} in WeChat, or allow-list it, then run `wxtoken refresh --now`";
constexpr std::string_view see_notices = "read the account's notices on the WeChat Developer Platform";
constexpr std::string_view malformed = "did not understand the request";
constexpr std::string_view awaits_approval = "awaits an administrator's approval of this host";

constexpr auto wechat = std::to_array<KnownError>({
    {"-1", busy, "is busy", retried},
    {"40001", caller, "refused the secret", fix_secret},
    {"40002", caller, malformed, fix_route},
    {"40013", caller, "does not know this appid",
     R"(check the app's appid, which is case-sensitive; a corp id needs `provider = "wecom"`)"},
    {"40125", caller, "refused the secret", fix_secret},
    {"40164", caller, "refused this host", allow_ip},
    {"40243", account, "says that the secret is frozen",
     "unfreeze it on the WeChat Developer Platform, wait 10 minutes, then run `wxtoken refresh --now`"},
    {"41001", caller, malformed, fix_route},
    {"41002", caller, malformed, fix_route},
    {"41004", caller, malformed, fix_route},
    {"43001", caller, malformed, fix_route},
    {"43002", caller, malformed, fix_route},
    {"43003", caller, "wants HTTPS", fix_route},
    {"44002", caller, malformed, fix_route},
    {"45009", account, "says that the daily quota is spent",
     "stop whatever else fetches for this account; wait for tomorrow, or clear the quota and run `wxtoken refresh "
     "--now`"},
    {"45011", account, "says that the quota for this minute is spent", retried, 60s},
    {"45035", caller, "refused this host", allow_ip},
    {"47001", caller, malformed, fix_route},
    {"48001", account, "does not offer this API to the account", "check the account's type and its API permissions"},
    {"48004", account, "has banned this API for the account", see_notices},
    {"50002", account, "has restricted the account", see_notices},
    {"50004", account, "bars the account from getting tokens", see_notices},
    {"50007", account, "has frozen the account", see_notices},
    {"61004", caller, "refused this host", allow_ip},
    {"61024", account, "says that this appid is a third-party platform's", "use an account's own appid"},
    {"89501", caller, awaits_approval, approve},
    {"89502", caller, awaits_approval, approve},
    {"89503", caller, awaits_approval, approve},
    {"89504", caller, awaits_approval, approve},
    {"89505", caller, awaits_approval, approve},
    {"89506", caller, "says that an administrator refused this host for 24 hours", allow_ip, 24h},
    {"89507", caller, "says that an administrator refused this host for an hour", allow_ip, 1h},
});

constexpr std::string_view fix_pushes = "check that WeChat's pushes reach wxtoken, then run `wxtoken refresh --now`";
constexpr std::string_view authorize_again = "ask the merchant to authorise the platform again";

// These come before WeChat's other codes.
constexpr auto wechat_platform = std::to_array<KnownError>({
    {"40013", caller, "does not know this appid", fix_appid},
    {"61003", caller, "says that the merchant has not authorised this platform", authorize_again},
    {"61004", caller, "refused this host",
     "add {ip} to the platform's IP allow-list, then run `wxtoken refresh --now`"},
    {"61005", caller, "says that the verify ticket has expired", fix_pushes},
    {"61006", caller, "refused the verify ticket", fix_pushes},
    {"61007", account, "says that the merchant has not granted this permission", authorize_again},
    {"61009", caller, "refused the authorisation code", authorize_again},
    {"61010", caller, "says that the authorisation code has expired", authorize_again},
    {"61011", caller, "does not know this platform", fix_appid},
    {"61014", caller, "wants the platform's token for this call", "name the platform, and no merchant"},
    {"61015", caller, "wants a merchant's token for this call", "name the merchant, as in PLATFORM/APPID"},
    {"61023", caller, "refused the merchant's refresh token",
     "`wxtoken refresh` looks for a new one in WeChat's list of merchants; if this lasts, ask the merchant to "
     "authorise the platform again"},
});

constexpr auto wecom = std::to_array<KnownError>({
    {"-1", busy, "is busy", retried},
    {"40001", caller, "refused the secret", "use the secret of this agent, and check that the agent is enabled"},
    {"40013", caller, "does not know this corp id", fix_appid},
    {"40091", caller, "refused the secret", "use a secret that belongs to this corp id"},
    {"41001", caller, malformed, fix_route},
    {"41002", caller, malformed, fix_route},
    {"41004", caller, malformed, fix_route},
    // WeCom also counts calls for each address, so other hosts may be well.
    {"45009", caller, "says that the rate limit is reached",
     "stop whatever else calls WeCom from this address, or for this agent", 60s},
    {"45033", account, "says that too many calls run at once", retried, 30s},
    {"60020", caller, "refused this host", "add {ip} to the agent's trusted IPs, then run `wxtoken refresh --now`"},
});

constexpr auto oauth2 = std::to_array<KnownError>({
    {"invalid_client", caller, "refused the client",
     "check the app's appid and secret, which may have expired; a server that wants them in the body needs "
     "`basic_auth = false`"},
    {"invalid_grant", caller, "refused the grant", "check the app's secret, and what its `form` sends"},
    {"invalid_request", caller, "found the request incomplete",
     "add what it lacks, such as an audience, to `form`; a server that wants the client in the body needs "
     "`basic_auth = false`"},
    {"invalid_scope", caller, "refused the scope", "check the app's `scope`, and that the client may have it"},
    {"invalid_target", caller, "refused the resource", "check the resource or audience in the app's `form`"},
    {"access_denied", caller, "denied access",
     "check the app's appid and secret, and that the client may use the `scope`, and any audience in `form`"},
    {"unauthorized_client", caller, "refused the grant",
     "allow the client credentials grant for this client, and check the app's appid and secret"},
    {"unsupported_grant_type", caller, "refused the grant",
     "check that `url` is the token endpoint; another `grant_type` goes in `form`"},
    {"server_error", busy, "failed", retried},
    {"temporarily_unavailable", busy, "is busy", retried},
});

}  // namespace

std::span<const KnownError> wechat_errors() { return wechat; }

std::span<const KnownError> wechat_platform_errors() {
  static const std::vector<KnownError> all = [] {
    std::vector<KnownError> errors(wechat_platform.begin(), wechat_platform.end());
    errors.insert(errors.end(), wechat.begin(), wechat.end());
    return errors;
  }();
  return all;
}

std::span<const KnownError> wecom_errors() { return wecom; }
std::span<const KnownError> oauth2_errors() { return oauth2; }

}  // namespace wxtoken::issuer
