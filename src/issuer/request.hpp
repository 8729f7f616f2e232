#pragma once

#include <set>
#include <string>

#include "issuer/account.hpp"

namespace wxtoken::issuer {

// The secrets that one request may carry, and that its reply must not be allowed to repeat.
struct Credentials {
  Secret secret;
  Secret token;
  Secret input;  // for {refresh_token}, {verify_ticket} or {code}
};

// Fills in a call's placeholders, each escaped for the place where it lands.
net::Request build_request(const Call& call, const std::string& base_url, const Account& account,
                           const Credentials& credentials, const std::string& merchant = "");

// Every word in braces in this call to `url`.
std::set<std::string> placeholders(const Call& call, std::string_view url);

}  // namespace wxtoken::issuer
