#include "store/record_key.hpp"

#include <fmt/core.h>

namespace wxtoken::store {

Json open_envelope(const std::string& value, std::string_view kind, const Store& store, const std::string& key) {
  Json json = Json::parse(value).value_or(Json{});
  const std::int64_t format = json["format"].integer().value_or(0);
  if (format > record_format) {
    throw Error(Exit::config, fmt::format("{} has format {}, which is newer than this wxtoken's: upgrade this host",
                                          store.locate(key), format));
  }
  if (format != record_format || json["kind"].string() != kind) throw foreign_data(store, key);
  return json;
}

Error foreign_data(const Store& store, const std::string& key) {
  return {Exit::config, store.locate(key) + " holds foreign data: delete it, or choose another redis.prefix"};
}

Error too_contended(const Store& store, const std::string& key) {
  return {Exit::unavailable, store.locate(key) + " changes too fast to be written: try again"};
}

}  // namespace wxtoken::store
