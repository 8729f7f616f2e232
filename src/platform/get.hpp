#pragma once

#include "host/connections.hpp"
#include "token/source.hpp"

namespace wxtoken::platform {

// Source::get, for a credential of any app. Only if that fails for a merchant is the roster read: a merchant that is
// unknown or has left is Exit::usage, and one whose refresh token was refused gets the one that the list has.
token::Token get(host::Connections& connections, const config::App& app, const token::Credential& credential,
                 const token::Wanted& wanted);

}  // namespace wxtoken::platform
