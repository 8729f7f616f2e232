#include "notify/channel.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "base/digest.hpp"
#include "config/provider_table.hpp"
#include "notify/decide.hpp"
#include "notify/robot.hpp"

namespace wxtoken::notify {
namespace {

constexpr Millis time_to_wind_up = 2s;
constexpr Millis poll_every = 100ms;

std::string digest_of(std::string_view text) { return sha256_hex(text).substr(0, 16); }

// The file itself may be a link that moves with each deployment, so only its directory is resolved.
std::string config_digest(const config::Config& config) {
  const std::size_t name_at = config.file.rfind('/') + 1;
  const std::string directory = config.file.substr(0, name_at) + ".";
  const std::unique_ptr<char, void (*)(void*)> resolved{::realpath(directory.c_str(), nullptr), std::free};
  return digest_of(fmt::format("{}/{}", resolved ? resolved.get() : directory, config.file.substr(name_at)));
}

// Found without the URL, so that `status` can read it for any user.
std::string copy_key_of(const config::Config& config, const config::Receiver& receiver) {
  return store::alerts_key(config.prefix, digest_of(config_digest(config) + receiver.name));
}

Secret load_url(const config::Config& config, const config::Receiver& receiver) {
  Secret url = receiver.url.load();
  if (const auto flaw = config::url_flaw(url.reveal(), config.allow_http))
    throw Error(Exit::config, "the URL " + *flaw);
  return url;
}

std::optional<Failure> failure_in(const Record& record) {
  return record.failure.message.empty() ? std::nullopt : std::optional{record.failure};
}

// Nothing if `next` says the same, so that an idle run writes nothing.
std::optional<Record> if_changed(const Record& record, Record next) {
  if (store::to_json(next).dump() == store::to_json(record).dump()) return std::nullopt;
  return next;
}

}  // namespace

std::string witness_of(const config::Config& config) { return config.host + "/" + config_digest(config).substr(0, 8); }

Channel::Channel(host::Connections& connections, const config::Receiver& receiver)
    : connections_(connections),
      config_(connections.config()),
      receiver_(receiver),
      url_(load_url(config_, receiver)),
      digest_(digest_of(url_.reveal())),
      files_(config_.state_dir, store::FileStore::Contents::copies),
      shared_key_(connections.shared_without_retries(), store::alerts_key(config_.prefix, digest_)),
      copy_key_(files_, copy_key_of(config_, receiver)) {}

std::optional<Error> Channel::tell(const View& view) {
  Seen copy = read_copy();
  std::optional<Error> unreadable;
  std::optional<View> alone = view;
  best_effort([&] {
    Seen shared;
    if (!view.store_works) return;
    unreadable = error_from([&] { shared = shared_key_.read(); });
    if (unreadable) return;
    const bool may_not_write = error_from([&] { tell_together(view, shared, copy); }).has_value();
    alone = may_not_write ? std::optional{left_to_a_reader(view, shared.record, shared.now())} : std::nullopt;
  });
  if (alone) tell_alone(std::move(*alone), copy);
  if (!refusal_) return unreadable;
  return Error(Exit::unavailable, "an alert was not delivered, and the next tick tries again: " + *refusal_);
}

// Throws only before it posts.
void Channel::tell_together(const View& view, Seen& shared, Seen& copy) {
  shared_key_.update(shared, [&](const Record& record, StoreTime now) {
    std::optional<Record> next = if_changed(record, with_view(with_copy(record, copy.record, now), view, now));
    if (next && next->id.empty()) next->id = real_system().random_id();
    return next;
  });
  deliver(shared_key_, shared);

  Record own = copy_of(shared.record, view.witness);
  own.receiver = digest_;
  if (auto next = if_changed(copy.record, std::move(own))) best_effort([&] { copy_key_.swap(copy, std::move(*next)); });
}

void Channel::tell_alone(View view, Seen& copy) {
  view.at.reset();  // that is the shared store's clock
  const bool remembers = best_effort([&] {
    copy_key_.update(copy, [&](const Record& record, StoreTime now) {
      std::optional<Record> next = if_changed(record, with_view(record, view, now));
      if (next) next->ahead = true;
      return next;
    });
    deliver(copy_key_, copy);
  });
  if (remembers) return;
  // With no store at all, a critical problem is told at every run, which is better than never.
  std::vector<Entry> news = news_in(with_view({}, view, wall_clock()));
  if (!news.empty()) refusal_ = post(message_about(std::move(news)));
}

// Throws only before it posts.
void Channel::deliver(const Key& key, Seen& seen) {
  const Millis claim_lasts = config_.http.timeout + time_to_wind_up;
  // The other sender may die, or may have read the news before ours was added.
  const std::string other = seen.record.sender;
  const LocalTime give_up_at = real_system().now() + claim_lasts + poll_every;
  while (is_claimed(seen.record, seen.now()) && seen.record.sender == other && real_system().now() < give_up_at) {
    real_system().sleep(poll_every);
    key.absorb(seen, std::nullopt);
  }

  const std::string sender = real_system().random_id();
  if (!key.update(seen, [&](const Record& old, StoreTime now) { return claimed(old, sender, claim_lasts, now); })) {
    return;
  }
  const std::vector<Entry> news = news_in(seen.record);
  refusal_ = post(message_about(news));
  const auto settle = [&](const Record& record, StoreTime now) {
    const auto failure = refusal_ ? std::optional{Failure{config_.host, *refusal_, now}} : std::nullopt;
    return std::optional{posted(record, sender, news, failure, now)};
  };
  if (!best_effort([&] { key.update(seen, settle); })) seen.record = *settle(seen.record, seen.now());
}

std::optional<Message> Channel::preview(const View& view) {
  const Seen copy = read_copy();
  const Seen shared = view.store_works ? shared_key_.read() : copy;
  std::vector<Entry> news = news_in(with_view(with_copy(shared.record, copy.record, shared.now()), view, shared.now()));
  return news.empty() ? std::nullopt : std::optional{message_about(std::move(news))};
}

std::optional<std::string> Channel::post(const Message& message) {
  try {
    return refusal_in(receiver_.format,
                      connections_.http().send({.url = url_.reveal(),
                                                .body = body_of(receiver_.format, message).dump(),
                                                .content_type = "application/json",
                                                .timeout = config_.http.timeout,
                                                .fresh_connection = true}),
                      url_);
  } catch (const Error& error) {
    return error.what();
  }
}

std::optional<Failure> Channel::failure(bool store_works) {
  const Record copy = read_copy().record;
  if (!store_works || (copy.ahead && failure_in(copy))) return failure_in(copy);
  return failure_in(shared_key_.read().record);
}

std::optional<Failure> Channel::failure_known_here(const config::Config& config, const config::Receiver& receiver) {
  store::FileStore files(config.state_dir, store::FileStore::Contents::copies);
  Record copy;
  best_effort([&] { copy = Key(files, copy_key_of(config, receiver)).read().record; });
  return failure_in(copy);
}

// A copy that is unreadable, or was kept for another URL, counts as empty.
Channel::Seen Channel::read_copy() {
  Seen copy{.snapshot = {.now = wall_clock()}};
  best_effort([&] { copy = copy_key_.read(); });
  if (copy.record.receiver != digest_) copy.record = {.receiver = digest_};
  return copy;
}

Message Channel::message_about(std::vector<Entry> news) const {
  return compose(std::move(news), config_.host, text_rules(receiver_.format));
}

}  // namespace wxtoken::notify
