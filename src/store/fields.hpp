#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/secret.hpp"
#include "base/time.hpp"

// Maps stored structs to JSON and back from one list of fields. A stored struct has
//
//   Json unknown;                                       // what a later version added, which is kept
//   static void fields(auto& self, auto&& field);       // calls field("name", self.member) for each member
//
// A field that has its zero value is left out, and a missing field reads as zero.
namespace wxtoken::store {

template <class T>
concept Stored = std::same_as<decltype(T::unknown), Json>;

Json to_json(const std::string& text);
Json to_json(const Secret& secret);
Json to_json(std::int64_t number);
Json to_json(bool flag);
Json to_json(StoreTime time);
Json to_json(Millis duration);

// False if `json` has the wrong type, or a number so large that arithmetic on it could overflow.
bool from_json(const Json& json, std::string& text);
bool from_json(const Json& json, Secret& secret);
bool from_json(const Json& json, std::int64_t& number);
bool from_json(const Json& json, bool& flag);
bool from_json(const Json& json, StoreTime& time);
bool from_json(const Json& json, Millis& duration);

template <Stored T>
Json to_json(const std::vector<T>& list);
template <Stored T>
bool from_json(const Json& json, std::vector<T>& list);

template <Stored T>
Json to_json(const T& record, Json::Members members = {}) {
  T::fields(record, [&](const char* name, const auto& value) {
    Json member = to_json(value);
    // A null only serves to remove what was read.
    if (!member.is_null() || !record.unknown.is_null()) members.emplace_back(name, std::move(member));
  });
  return record.unknown.with(members);
}

// `known` counts the members that the caller has read itself.
template <Stored T>
bool from_json(const Json& json, T& record, std::size_t known = 0) {
  bool valid = json.is_object();
  T::fields(record, [&](const char* name, auto& value) {
    const Json member = json[name];
    if (!member.is_null()) ++known;
    valid = valid && (member.is_null() || from_json(member, value));
  });
  // Parsed JSON is several times the size of its record, and a tick holds thousands.
  record.unknown = known < json.members().size() ? json : Json{};
  return valid;
}

template <Stored T>
Json to_json(const std::vector<T>& list) {
  std::vector<Json> items;
  items.reserve(list.size());
  for (const T& item : list) items.push_back(to_json(item));
  return list.empty() ? Json{} : Json::array(items);
}

template <Stored T>
bool from_json(const Json& json, std::vector<T>& list) {
  for (const Json& item : json.items()) {
    if (!from_json(item, list.emplace_back())) return false;
  }
  return json.is_array();
}

}  // namespace wxtoken::store
