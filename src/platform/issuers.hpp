// The issuers of a platform's token and of its merchants' tokens. Each adds a stored input to a plain issuer's fetches.
#pragma once

#include "config/config.hpp"
#include "platform/records.hpp"

namespace wxtoken::platform {

// Adds the newest verify ticket.
token::WrapIssuer with_verify_ticket(const config::Config& config, const config::App& app);

// Adds the merchant's refresh token, and stores what the issuer says about that. Unless `merchant` has its refresh
// token, that is read when it is first needed.
token::WrapIssuer with_refresh_token(const config::Config& config, const config::App& app, Merchant merchant);

// Why a new platform has no token, and what to do.
Error no_verify_ticket(const config::App& app);

// Exit::usage, for a merchant that is not active.
Error not_a_merchant(const config::App& app, const Merchant& merchant);

}  // namespace wxtoken::platform
