#pragma once

#include "token/connections.hpp"

namespace wxtoken::tick {

// `refresh --force`: replaces the token although it works. Returns what becomes of the old one, in words.
std::string force(token::Connections& connections, const token::Credential& credential, const std::string& user);

}  // namespace wxtoken::tick
