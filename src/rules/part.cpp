#include "rules/part.hpp"

#include <algorithm>
#include <array>

namespace wxtoken::rules {
namespace {

constexpr auto names =
    std::to_array<std::string_view>({"", "config", "timer", "lock", "network", "issuer", "redis", "store", "publish"});

}  // namespace

std::string_view name_of(Part part) { return names.at(static_cast<std::size_t>(part)); }

Json to_json(Part part) { return part == Part::none ? Json{} : Json(name_of(part)); }

bool from_json(const Json& json, Part& part) {
  const auto* name = std::ranges::find(names, json.string().value_or(""));
  part = name == names.end() ? Part::issuer : static_cast<Part>(name - names.begin());
  return json.string().has_value();
}

}  // namespace wxtoken::rules
