#include "platform/cipher.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sha1.h>

#include <algorithm>
#include <array>
#include <memory>

#include "net/library.hpp"
#include "net/trust.hpp"

namespace wxtoken::platform {
namespace {

constexpr std::size_t key_bytes = 32;  // and messages are padded to a multiple of this
constexpr std::size_t random_bytes = 16;
constexpr std::size_t length_bytes = 4;

struct OpenSsl {
  net::Library library{"libssl.so.3", "OpenSSL 3 (libssl3)"};
  WXTOKEN_IMPORT(CRYPTO_memcmp);
  WXTOKEN_IMPORT(EVP_CIPHER_CTX_free);
  WXTOKEN_IMPORT(EVP_CIPHER_CTX_new);
  WXTOKEN_IMPORT(EVP_CIPHER_CTX_set_padding);
  WXTOKEN_IMPORT(EVP_DecodeBlock);
  WXTOKEN_IMPORT(EVP_DecryptInit_ex);
  WXTOKEN_IMPORT(EVP_DecryptUpdate);
  WXTOKEN_IMPORT(EVP_aes_256_cbc);

  OpenSsl() { net::start_openssl(); }
};

const OpenSsl& openssl() {
  static const OpenSsl api;
  return api;
}

const unsigned char* bytes(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* buffer(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

// Empty if `text` is not base64.
std::string from_base64(std::string_view text) {
  std::string decoded(text.size(), '\0');
  const int size = openssl().EVP_DecodeBlock(buffer(decoded), bytes(text), static_cast<int>(text.size()));
  // OpenSSL decodes each `=` to a zero byte.
  const auto padding = static_cast<int>(text.size() - (text.find_last_not_of('=') + 1));
  decoded.resize(static_cast<std::size_t>(std::max(size - padding, 0)));
  return decoded;
}

// With the padding still on, since OpenSSL would only take off up to 16 bytes. Empty on failure.
std::string aes_decrypt(const Secret& key, std::string_view encrypted) {
  const OpenSsl& api = openssl();
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(api.EVP_CIPHER_CTX_new(),
                                                                                api.EVP_CIPHER_CTX_free);
  const unsigned char* key_and_iv = bytes(key.reveal());
  std::string plain(encrypted.size() + EVP_MAX_BLOCK_LENGTH, '\0');
  int size = 0;
  const bool done =
      context && api.EVP_DecryptInit_ex(context.get(), api.EVP_aes_256_cbc(), nullptr, key_and_iv, key_and_iv) == 1 &&
      api.EVP_CIPHER_CTX_set_padding(context.get(), 0) == 1 &&
      api.EVP_DecryptUpdate(context.get(), buffer(plain), &size, bytes(encrypted),
                            static_cast<int>(encrypted.size())) == 1;
  plain.resize(done && std::cmp_equal(size, encrypted.size()) ? encrypted.size() : 0);
  return plain;
}

}  // namespace

bool is_signed(const Secret& token, std::string_view timestamp, std::string_view nonce, std::string_view encrypted,
               std::string_view signature) {
  std::array<std::string_view, 4> parts{token.reveal(), timestamp, nonce, encrypted};
  std::ranges::sort(parts);
  std::string joined;
  for (const std::string_view part : parts) joined += part;
  std::array<char, SHA1_DIGEST_STRING_LENGTH> hex{};
  const std::string_view expected = SHA1Data(bytes(joined), joined.size(), hex.data());
  return signature.size() == expected.size() &&
         openssl().CRYPTO_memcmp(signature.data(), expected.data(), expected.size()) == 0;
}

std::optional<Secret> decode_key(const Secret& encoded) {
  const std::string key = from_base64(encoded.reveal() + "=");
  if (key.size() != key_bytes) return std::nullopt;
  return Secret{key};
}

std::optional<Plaintext> decrypt(const Secret& key, std::string_view encrypted) {
  const std::string padded = aes_decrypt(key, from_base64(encrypted));
  if (padded.empty()) return std::nullopt;
  const std::size_t padding = static_cast<unsigned char>(padded.back());
  if (padding == 0 || padding > key_bytes || padded.size() < random_bytes + length_bytes + padding) return std::nullopt;

  std::string_view rest = std::string_view(padded).substr(random_bytes, padded.size() - random_bytes - padding);
  std::size_t length = 0;
  for (const char byte : rest.substr(0, length_bytes)) length = (length << 8U) | static_cast<unsigned char>(byte);
  rest.remove_prefix(length_bytes);
  if (length > rest.size()) return std::nullopt;
  return Plaintext{std::string(rest.substr(0, length)), std::string(rest.substr(length))};
}

}  // namespace wxtoken::platform
