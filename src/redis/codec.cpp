#include "redis/codec.hpp"

#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <new>

#include "base/error.hpp"

namespace wxtoken::redis {
namespace {

constexpr std::size_t max_items = 100'000;  // in all the arrays of one reply
constexpr int max_depth = 7;

Outage garbled() { return Outage("the reply is not Redis's protocol, or is too large"); }

Reply convert(const redisReply& raw) {
  switch (raw.type) {
    case REDIS_REPLY_STRING:
    case REDIS_REPLY_STATUS:
      return {Reply::Type::text, {raw.str, raw.len}};
    case REDIS_REPLY_ERROR:
      return {Reply::Type::error, {raw.str, raw.len}};
    case REDIS_REPLY_INTEGER:
      return {Reply::Type::integer, {}, raw.integer};
    case REDIS_REPLY_ARRAY: {
      Reply reply{Reply::Type::array};
      for (std::size_t i = 0; i < raw.elements; ++i) reply.items.push_back(convert(*raw.element[i]));
      return reply;
    }
    default:
      return {};
  }
}

// hiredis allocates an array as soon as its length is announced, so the length is checked first.
redisReader* bounded_reader() {
  redisReader* reader = redisReaderCreate();
  if (reader == nullptr) throw std::bad_alloc();
  static const redisReplyObjectFunctions standard = *reader->fn;
  static redisReplyObjectFunctions bounded = [] {
    redisReplyObjectFunctions functions = standard;
    functions.createArray = [](const redisReadTask* task, auto length) -> void* {
      int depth = 1;
      for (const redisReadTask* outer = task->parent; outer != nullptr; outer = outer->parent) ++depth;
      auto& items = *static_cast<std::size_t*>(task->privdata);
      items += static_cast<std::size_t>(length);
      return items > max_items || depth > max_depth ? nullptr : standard.createArray(task, length);
    };
    return functions;
  }();
  reader->fn = &bounded;
  return reader;
}

}  // namespace

std::string encode(const Command& command) {
  std::string bytes = fmt::format("*{}\r\n", command.size());
  for (const std::string& word : command) {
    bytes.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
  }
  return bytes;
}

Decoder::Decoder()
    : reader_(bounded_reader(), [](void* reader) { redisReaderFree(static_cast<redisReader*>(reader)); }) {}

void Decoder::feed(std::string_view bytes) {
  unanswered_bytes_ += bytes.size();
  if (unanswered_bytes_ > max_reply_bytes) throw garbled();
  if (redisReaderFeed(static_cast<redisReader*>(reader_.get()), bytes.data(), bytes.size()) != REDIS_OK)
    throw garbled();
}

std::optional<Reply> Decoder::next() {
  auto* reader = static_cast<redisReader*>(reader_.get());
  reader->privdata = &unanswered_items_;
  void* raw = nullptr;
  if (redisReaderGetReply(reader, &raw) != REDIS_OK) throw garbled();
  if (raw == nullptr) return std::nullopt;
  const std::unique_ptr<void, void (*)(void*)> owner{raw, freeReplyObject};
  unanswered_bytes_ = unanswered_items_ = 0;
  return convert(*static_cast<const redisReply*>(raw));
}

}  // namespace wxtoken::redis
