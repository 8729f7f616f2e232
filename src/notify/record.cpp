#include "notify/record.hpp"

#include <algorithm>
#include <array>

namespace wxtoken::notify {
namespace {

constexpr auto level_names = std::to_array<std::string_view>({"ok", "warning", "critical"});
constexpr auto news_names = std::to_array<std::string_view>({"", "new", "worse", "still", "over"});

template <class Enum>
Json write(Enum value, const auto& names) {
  return value == Enum{} ? Json{} : Json(names.at(static_cast<std::size_t>(value)));
}

template <class Enum>
bool read(const Json& json, Enum& value, const auto& names) {
  const auto* name = std::ranges::find(names, json.string().value_or(""));
  value = name == names.end() ? Enum{} : static_cast<Enum>(name - names.begin());
  return json.string().has_value();
}

}  // namespace

std::string_view name_of(Level level) { return level_names.at(static_cast<std::size_t>(level)); }

Json to_json(Level level) { return write(level, level_names); }
Json to_json(News news) { return write(news, news_names); }
bool from_json(const Json& json, Level& level) { return read(json, level, level_names); }
bool from_json(const Json& json, News& news) { return read(json, news, news_names); }

}  // namespace wxtoken::notify
