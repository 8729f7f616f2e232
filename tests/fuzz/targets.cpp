#include "targets.hpp"

#include <array>
#include <stdexcept>

#include "api/path.hpp"
#include "base/pasted.hpp"
#include "base/text.hpp"
#include "cgi/response.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "issuer/builtin.hpp"
#include "issuer/reply.hpp"
#include "lock/queue.hpp"
#include "net/url.hpp"
#include "platform/cipher.hpp"
#include "platform/push.hpp"
#include "redis/codec.hpp"
#include "redis/url.hpp"
#include "rules/backoff.hpp"
#include "rules/budget.hpp"
#include "rules/decide.hpp"
#include "rules/explain.hpp"
#include "rules/life.hpp"
#include "rules/memory.hpp"
#include "store/state_file.hpp"

namespace wxtoken::fuzz {
namespace {

constexpr StoreTime now{std::chrono::years{57}};

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

void redis_url(std::string_view input) {
  best_effort([&] {
    const redis::Options options = redis::parse_url(input);
    require(!options.addresses.empty() && options.db >= 0, "a URL names a server and a database");
  });
}

void redis_reply(std::string_view input) {
  const net::Address from{"node", 1};
  redis::Decoder decoder;
  best_effort([&] {
    decoder.feed(input);
    while (const auto reply = decoder.next()) {
      const auto redirect = redis::parse_redirect(reply->text, from);
      require(!redirect || !redirect->to.is_unix(), "a redirect never leads to a local socket");
      redis::parse_cluster_nodes(reply->text, from, /*only_with_slots=*/true);
      if (reply->is_error()) best_effort([&] { redis::throw_refusal(reply->text, "Redis", "key"); });
    }
  });
}

void argument(std::string_view input) {
  if (const auto duration = parse_duration(input)) {
    require(*duration >= 0ms && *duration <= max_duration, "a duration is in range");
  }
  require(pasted_flaw(input) || is_utf8(unwrapped(input)), "unwrapping cuts between characters");
  require(is_utf8(abbreviate(printable(input), 10)), "printable text is UTF-8");
  best_effort([&] {
    const auto url = net::parse_http_url("https://api.invalid" + api::checked_path(input));
    require(url && url->origin == "https://api.invalid", "no PATH leads to another host");
  });
}

void record(std::string_view input) {
  if (const auto file = store::StateFile::decode(input)) {
    require(store::StateFile::decode(file->encode()).has_value() || file->key.empty(),
            "a state file can be written back");
  }
  const Json json = Json::parse(input).value_or(Json{});
  if (rules::Record token; store::from_json(json, token)) {
    rules::Record again;
    require(store::from_json(store::to_json(token), again) && again.value == token.value,
            "a record can be written back");
    require(!serves(token, now) || (!token.is_dead() && now < token.expires_at), "no dead or expired token serves");
    for (const auto refetch : {issuer::Refetch::same, issuer::Refetch::replaces}) {
      const rules::Rules rules{.refetch = refetch, .overlap = 5min, .reask = 2min, .request_timeout = 5s};
      const rules::Need need =
          decide(token, rules, {.purpose = rules::Purpose::tick, .since = now}, now).need.value_or(rules::Need{});
      decide(token, rules, {.min_ttl = 1min, .since = now}, now);
      reconciled(token, rules, {.record = token, .may_restore = true}, now);
      shortfall(token, rules, now);
      over_budget(token, rules, need, now);
      next_endpoint(failed(token, {}, need, {}, false, now), {}, need);
    }
  }
  lock::Lease lease;
  if (lock::Queue queue; store::from_json(json, lease) && store::from_json(json, queue)) {
    require(granted(lease, {}, now).fence > lease.fence, "a fencing number rises");
    require(poll_interval("a", queue, lease, now) < lock::turn, "no waiter sleeps through its turn");
    describe(lease, now);
  }
  for (const std::string& format : sink::format_names()) sink::find_format(format)->decode(input);
}

void issuer_reply(std::string_view input) {
  const Secret secret{"S3CRET-kept"};
  for (const char* name : {"wechat", "wecom", "oauth2"}) {
    const auto provider = issuer::builtin_provider(name);
    for (const long status : {200, 401}) {
      const issuer::Exchange exchange{*provider, "origin", {secret}, {.status = status, .body = std::string(input)}};
      const issuer::Fetched outcome = read_grant(exchange, provider->token, now);
      if (const auto* issued = std::get_if<issuer::Issued>(&outcome)) {
        require(status == 200 && !issued->token.empty() && is_visible_ascii(issued->token.reveal()), "a token is text");
        require(issued->lifetime > 0ms && issued->lifetime <= max_duration, "a lifetime is in range");
      } else {
        const std::string& message = std::get<issuer::Trouble>(outcome).message;
        require(!contains(message, secret.reveal()) && message.size() < 1000, "a message is short and has no secret");
      }
      if (provider->probe) read_probe(exchange, *provider->probe);
    }
  }
}

// The input is five lines with a variable each, and then stdin.
void cgi_request(std::string_view input) {
  const auto line = [&] {
    const std::string_view first = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(first.size() + 1, input.size()));
    return std::string(first);
  };
  cgi::Input given{
      .method = line(), .path = line(), .query = line(), .authorization = line(), .content_length = line()};
  require(body_size(given) <= cgi::max_request_bytes, "a body is read only up to the limit");
  given.body = input.substr(0, body_size(given));

  const cgi::Request request = parse_request(given);
  require(request.route != cgi::Route::unknown || request.refusal, "an unknown route is refused");
  require(!request.refusal || (request.key.empty() && request.app.empty()), "a refused request asks for nothing");
  require(request.rejected.empty() || (given.method == "POST" && is_visible_ascii(request.rejected.reveal())),
          "only a POST reports a token, which is text");
  require(!request.check || is_wechat_shaped(request.route), "only a WeChat-shaped request asks for a check");
  const cgi::Answer refusal{.result = request.refusal.value_or(cgi::Result::wrong_key)};
  require(response_text(request, refusal) ==
              response_text({.route = request.route, .wants_body = request.wants_body}, refusal),
          "a refusal repeats nothing of the request");
}

// No input has a valid signature, so each layer behind it is also given the input directly.
void push(std::string_view input) {
  const issuer::PushFormat& format = issuer::builtin_provider("wechat-platform")->platform->push;
  const Secret key = platform::decode_key(Secret{"jWmYm7qr5nMoAUwZRjGtBxmz3KA1tkAj3ykkR6q2B2C"}).value_or(Secret{});
  const auto reading =
      platform::read_push({"1", "2", std::string(40, '0'), std::string(input)}, format, {Secret{"token"}, {key}, "wx"});
  require(std::holds_alternative<platform::Forgery>(reading), "a push without a signature is refused");

  if (const auto plain = platform::decrypt(key, input)) {
    require(plain->message.size() + plain->receiver.size() < input.size(), "a message lies within its push");
  }
  platform::decode_key(Secret{std::string(input)});

  using enum platform::Event::Kind;
  const platform::Event event = platform::read_event(input, format);
  require(event.value.reveal().size() <= input.size(), "no entity is expanded");
  require((event.kind != ticket && event.kind != code) || platform::is_usable(event.value), "a stored value is text");
  const bool names_merchant = event.kind == leave || (event.kind == code && !event.merchant.empty());
  require(!names_merchant || config::is_merchant_id(event.merchant), "a merchant's name is safe");
}

void config_file(std::string_view input) {
  // This key makes the parser read another file.
  if (contains(input, "url_file")) return;
  const auto error = error_from([&] { config::parse(input, "/nonexistent/wxtoken.toml"); });
  require(!error || error->code() == Exit::config, "a bad config is a config error");
}

}  // namespace

std::span<const Target> targets() {
  static constexpr std::array all{Target{"argument", argument},
                                  Target{"cgi_request", cgi_request},
                                  Target{"config", config_file},
                                  Target{"issuer_reply", issuer_reply},
                                  Target{"push", push},
                                  Target{"record", record},
                                  Target{"redis_reply", redis_reply},
                                  Target{"redis_url", redis_url}};
  return all;
}

}  // namespace wxtoken::fuzz
