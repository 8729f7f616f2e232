#include "platform/push.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/select.hpp"
#include "platform/cipher.hpp"
#include "platform/xml.hpp"

namespace wxtoken::platform {

std::variant<Event, Forgery> read_push(const Push& push, const issuer::PushFormat& format, const PushKeys& keys) {
  const std::string encrypted = xml_fields(push.body)["Encrypt"];
  if (encrypted.empty()) return Forgery{"the body is not well-formed XML with an `Encrypt` field"};
  if (!is_signed(keys.token, push.timestamp, push.nonce, encrypted, push.signature)) {
    return Forgery{"the signature is wrong: if the push is real, correct `push_token`"};
  }
  Forgery forgery{"the push cannot be decrypted: correct `aes_key`"};
  for (const Secret& key : keys.aes_keys) {
    const std::optional<Plaintext> plain = decrypt(key, encrypted);
    if (!plain) continue;
    if (plain->receiver == keys.receiver) return read_event(plain->message, format);
    forgery = {"the push is for another platform: check `appid`, and the URL in the console"};
  }
  return forgery;
}

Event read_event(std::string_view xml, const issuer::PushFormat& format) {
  XmlFields fields = xml_fields(xml);
  if (fields.empty()) return {Event::Kind::malformed};
  const std::string type = fields[format.type_in];
  const bool is_ticket = type == format.ticket_type;
  Event event{.at = time_from(parse_integer(fields[format.time_in])),
              .value = Secret{fields[is_ticket ? format.ticket_in : format.code_in]},
              .merchant = fields[format.merchant_in],
              .expires_at = time_from(parse_integer(fields[format.code_expiry_in]))};
  const bool has_merchant = config::is_merchant_id(event.merchant);
  if (is_ticket && is_usable(event.value)) {
    event.kind = Event::Kind::ticket;
  } else if (std::ranges::count(format.code_types, type) > 0 && is_usable(event.value) &&
             (has_merchant || event.merchant.empty())) {
    event.kind = Event::Kind::code;
  } else if (type == format.leave_type && has_merchant) {
    event.kind = Event::Kind::leave;
  }
  return event;
}

bool is_usable(const Secret& value) {
  constexpr std::size_t max_bytes = 1024;
  return !value.empty() && value.reveal().size() <= max_bytes && is_visible_ascii(value.reveal());
}

StoreTime time_from(std::optional<std::int64_t> seconds) {
  constexpr std::int64_t year_9999 = 253'402'300'799;
  return seconds && *seconds > 0 && *seconds <= year_9999 ? StoreTime{std::chrono::seconds{*seconds}} : StoreTime{};
}

}  // namespace wxtoken::platform
