// The PATH of `api`, which must never lead the token to another host.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "net/http.hpp"

namespace wxtoken::api {

// `path` in a form that can only be appended to an endpoint. It may also be a full URL below one of `endpoints`.
// Throws Exit::usage if it leads elsewhere.
std::string checked_path(std::string_view path, const std::vector<std::string>& endpoints = {});

// A script that has just been migrated may still pass a token of its own.
std::string without_parameters(std::string_view path, const net::Pairs& ours);

}  // namespace wxtoken::api
