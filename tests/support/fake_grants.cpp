#include "support/fake_grants.hpp"

#include <algorithm>
#include <stdexcept>

#include "support/config_text.hpp"
#include "support/json.hpp"
#include "support/matchers.hpp"

namespace wxtoken::test {
namespace {

// As some real servers do, it quotes the refresh token.
HttpReply invalid_grant(const std::string& refresh_token) {
  return {R"({"error":"invalid_grant","error_description":)" + quote("cannot use " + refresh_token) + "}", 400};
}

}  // namespace

FakeGrants::FakeGrants(GrantOptions options)
    : options_(options), server_(port_, std::nullopt, [this](const HttpRequest& request) { return serve(request); }) {}

std::string FakeGrants::app(const std::string& name, const std::string& secret, int port) const {
  return "[apps." + name + "]\n" + setting("provider", "oauth2") + setting("grant", "refresh_token") +
         setting("url", "http://" + loopback(port == 0 ? port_ : port) + "/token") + setting("appid", "client") +
         (secret.empty() ? "" : setting("secret", secret));
}

std::string FakeGrants::http_app(const std::string& pointers) const {
  return "[apps.books]\n" + setting("url", "http://" + loopback(port_) + "/renew") + R"(provider = "http"
appid = "client"
secret = "s3cret"
json = { key = "{secret}", renewal = "{refresh_token}" }
expires_in_at = "/data/ttl"
refetch = "adds"
)" + pointers +
         "\n";
}

std::string FakeGrants::log_in() {
  const std::scoped_lock lock(mutex_);
  return grants_.emplace_back(Grant{{new_refresh_token()}}).refresh_tokens.front();
}

std::string FakeGrants::authorize(const Host& host, const std::string& app) {
  std::string first = log_in();
  const Result result = pipe_in(host, first, app);
  if (result != succeeds_silently()) throw std::runtime_error("authorize failed: " + result.out + result.err);
  return first;
}

void FakeGrants::revoke_all() {
  const std::scoped_lock lock(mutex_);
  for (Grant& grant : grants_) grant.revoked = true;
}

void FakeGrants::edit_next_reply(Edit edit) {
  const std::scoped_lock lock(mutex_);
  edits_.push_back(std::move(edit));
}

void FakeGrants::answer_next_with(HttpReply reply) {
  const std::scoped_lock lock(mutex_);
  answers_.push_back(std::move(reply));
}

void FakeGrants::hold() {
  const std::scoped_lock lock(mutex_);
  holds_ = true;
}

void FakeGrants::release() {
  const std::scoped_lock lock(mutex_);
  holds_ = false;
  released_.notify_all();
}

std::vector<HttpRequest> FakeGrants::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

int FakeGrants::uses() const { return static_cast<int>(requests().size()); }

int FakeGrants::reuses() const {
  const std::scoped_lock lock(mutex_);
  return reuses_;
}

Strings FakeGrants::refresh_tokens() const {
  const std::scoped_lock lock(mutex_);
  return refresh_tokens_;
}

std::string FakeGrants::grant_of(const std::string& access_token) const {
  const std::scoped_lock lock(mutex_);
  const auto found = access_tokens_.find(access_token);
  return found == access_tokens_.end() || found->second->revoked ? "" : found->second->refresh_tokens.front();
}

HttpReply FakeGrants::serve(const HttpRequest& request) {
  if (request.method != "POST") return {"{}", 405};
  std::unique_lock lock(mutex_);
  requests_.push_back(request);
  HttpReply reply;
  if (answers_.empty()) {
    const bool is_oauth2 = request.path == "/token";
    reply = exchange(is_oauth2 ? request.param("refresh_token") : Json(request.body).text("/renewal"), is_oauth2);
  } else {
    reply = std::move(answers_.front());
    answers_.pop_front();
  }
  if (!edits_.empty()) {
    edits_.front()(reply);
    edits_.pop_front();
  }
  released_.wait(lock, [this] { return !holds_; });
  return reply;
}

HttpReply FakeGrants::exchange(const std::string& refresh_token, bool is_oauth2) {
  const auto grant = std::ranges::find_if(
      grants_, [&](const Grant& one) { return std::ranges::count(one.refresh_tokens, refresh_token) != 0; });
  if (grant == grants_.end()) return invalid_grant(refresh_token);
  Strings& chain = grant->refresh_tokens;
  if (refresh_token != chain.back()) {
    ++reuses_;
    if (options_.forgives && refresh_token == chain[chain.size() - 2]) {
      chain.pop_back();
    } else {
      grant->revoked = true;
    }
  }
  if (grant->revoked) return invalid_grant(refresh_token);

  const std::string access_token = "access-" + std::to_string(access_tokens_.size());
  access_tokens_[access_token] = &*grant;
  std::string body = (is_oauth2 ? R"({"access_token":)" : R"({"token":)") + quote(access_token) +
                     (is_oauth2 ? R"(,"expires_in":)" : R"(,"ttl":)") + std::to_string(options_.lifetime.count());
  if (options_.rotates)
    body += (is_oauth2 ? R"(,"refresh_token":)" : R"(,"renewal":)") + quote(chain.emplace_back(new_refresh_token()));
  return {is_oauth2 ? body + "}" : R"({"data":)" + body + "}}"};
}

// Too short to be hidden for its looks alone, and with characters that a form must escape.
std::string FakeGrants::new_refresh_token() {
  return refresh_tokens_.emplace_back("rT0ken" + std::to_string(refresh_tokens_.size()) + "+/&=");
}

Result pipe_in(const Host& host, const std::string& refresh_token, const std::string& app) {
  return host.run({"authorize", app, "-"}, {.input = refresh_token + "\n"});
}

}  // namespace wxtoken::test
