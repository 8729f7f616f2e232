#pragma once

#include <memory>

#include "issuer/provider.hpp"

// A third-party platform described as data. The issuer pushes a verify ticket, which gets the platform its own token.
// A merchant's authorisation gives a code, the code gives a refresh token, and that gives the merchant's tokens.
// Members that end in `_at` are JSON pointers, and those that end in `_in` are names of fields.
namespace wxtoken::issuer {

// The XML inside a push.
struct PushFormat {
  std::string time_in;
  std::string type_in;
  std::string ticket_type;
  std::string ticket_in;
  std::vector<std::string> code_types;
  std::string code_in;
  std::string code_expiry_in;
  std::string leave_type;
  std::string merchant_in;
};

// The page where a merchant authorises the platform.
struct AuthorizationLink {
  Call call;  // for a code that the link needs
  std::string code_at;
  std::string url;  // with {appid}, {code} and {redirect}
};

// Turns the code of an authorisation into a refresh token.
struct CodeExchange {
  Call call;
  std::string merchant_at;
  std::string refresh_token_at;
  std::vector<std::string> final_codes;  // errors after which the code is of no use
};

// One page of all merchants.
struct MerchantList {
  Call call;
  std::string offset_in;
  std::string total_at;
  std::string items_at;
  // Within an item.
  std::string merchant_at;
  std::string refresh_token_at;
  std::string time_at;
};

struct Platform {
  std::shared_ptr<const Provider> merchants;  // of their tokens and tickets
  PushFormat push;
  Millis ticket_lifetime{};
  Millis longest_silence{};  // between tickets, before pushes count as stopped
  std::optional<Call> start_pushes;
  AuthorizationLink link;
  CodeExchange exchange;
  std::optional<MerchantList> list;

  // Errors in reply to a request for a merchant's token.
  std::string left_code;
  std::string bad_refresh_token_code;
};

}  // namespace wxtoken::issuer
