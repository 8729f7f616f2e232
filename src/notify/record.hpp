// What one receiver has been told, and what it is still to be told.
#pragma once

#include <string_view>

#include "base/json.hpp"
#include "notify/view.hpp"

namespace wxtoken::notify {

// What the next message says about a problem.
enum class News { none, fresh, worse, still, over };

std::string_view name_of(Level level);

// A record holds the names. One that a later version added reads as the first.
Json to_json(Level level);
Json to_json(News news);
bool from_json(const Json& json, Level& level);
bool from_json(const Json& json, News& news);

// A host that saw a problem at its last run.
struct Witness {
  std::string id;
  bool local = false;
  StoreTime seen_at;  // not renewed at every run, to spare writes
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("local", self.local);
    field("seen_at", self.seen_at);
  }
};

// One problem, from when it is first seen until a little after it is over.
struct Entry {
  std::string subject;
  std::string cause;
  std::string host;
  std::string name;
  Level level = Level::ok;  // as told or about to be told; `ok` before that, and once it is over
  News news = News::none;
  std::string text;  // this and `errcode` only while there is news
  std::string errcode;
  std::vector<Witness> witnesses;
  StoreTime changed_at;  // a view from before this is out of date
  StoreTime told_at;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("subject", self.subject);
    field("cause", self.cause);
    field("host", self.host);
    field("name", self.name);
    field("level", self.level);
    field("news", self.news);
    field("text", self.text);
    field("errcode", self.errcode);
    field("witnesses", self.witnesses);
    field("changed_at", self.changed_at);
    field("told_at", self.told_at);
  }
};

// The last attempt to post, if it failed.
struct Failure {
  std::string host;
  std::string message;
  StoreTime at;
};

// The shared store has one for each receiver, and each host keeps a copy of its own part.
struct Record {
  static constexpr std::string_view kind = "alerts";
  // Long enough for a monthly job to say that it works again.
  static constexpr Millis lasts = std::chrono::days{35};

  std::string id;  // another one means that the store has lost the record, and made it anew
  std::vector<Entry> entries;
  std::string sender;  // who is posting the news
  StoreTime sending_until;
  Failure failure;

  // Only in a host's copy.
  std::string receiver;  // digest of its URL
  bool ahead = false;    // changed without the shared store

  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("entries", self.entries);
    field("sender", self.sender);
    field("sending_until", self.sending_until);
    field("failed_on", self.failure.host);
    field("failure", self.failure.message);
    field("failed_at", self.failure.at);
    field("receiver", self.receiver);
    field("ahead", self.ahead);
  }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return lasts; }
};

}  // namespace wxtoken::notify
