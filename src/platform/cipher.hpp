// The signature and the encryption of pushes, which WeChat and WeCom share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/secret.hpp"

namespace wxtoken::platform {

// In constant time.
bool is_signed(const Secret& token, std::string_view timestamp, std::string_view nonce, std::string_view encrypted,
               std::string_view signature);

// The 32 bytes of an EncodingAESKey. Nothing unless it is 43 characters of base64.
std::optional<Secret> decode_key(const Secret& encoded);

struct Plaintext {
  std::string message;
  std::string receiver;
};

// `key` comes from `decode_key`, and `encrypted` is base64. Nothing if they do not belong together.
std::optional<Plaintext> decrypt(const Secret& key, std::string_view encrypted);

}  // namespace wxtoken::platform
