#pragma once

#include <string_view>

#include "base/json.hpp"

namespace wxtoken::rules {

// The part of the system that is failing.
enum class Part { none, config, timer, lock, network, issuer, redis, store, publish };

// Empty for `none`.
std::string_view name_of(Part part);

// A record holds the name. One that a later version added reads as `issuer`.
Json to_json(Part part);
bool from_json(const Json& json, Part& part);

}  // namespace wxtoken::rules
