// How each kind of receiver wants a message, and how it says no. No I/O.
#pragma once

#include "config/notify_table.hpp"
#include "net/http.hpp"
#include "notify/message.hpp"

namespace wxtoken::notify {

using Format = config::Receiver::Format;

TextRules text_rules(Format format);

Json body_of(Format format, const Message& message);

// Why the message was not accepted, and what to do. It holds no part of the `url`, whatever the reply quotes.
std::optional<std::string> refusal_in(Format format, const net::Response& response, const Secret& url);

}  // namespace wxtoken::notify
