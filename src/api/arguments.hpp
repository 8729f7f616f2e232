// The values of -X, -H, -d and -F, read as curl reads them. All mistakes are Exit::usage.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/spool.hpp"
#include "net/http.hpp"

namespace wxtoken::api {

constexpr std::size_t max_body_bytes = std::size_t{256} * 1024 * 1024;  // of data, a file or a reply

std::string parse_method(std::string_view argument);

// "Name: value". An empty value removes a header that would otherwise be sent.
std::pair<std::string, std::string> parse_header(std::string_view argument);

// The argument itself, or for "@FILE" the file's content.
Spool read_data(const std::string& argument);

// Data as it is sent. JSON becomes UTF-8 with no byte order mark; anything else stays as it is. It is JSON unless
// `headers` name another type or character set, or it is `binary` and does not start like JSON.
Spool prepare_data(Spool data, const net::Pairs& headers, bool binary);

// NAME=VALUE, NAME=@FILE or NAME=<FILE, with any of ;type= ;filename= and ;headers= after it. Each of the values may be
// in double quotes. Unlike curl, it keeps a `;` that starts none of these.
net::FormPart read_form_part(std::string_view argument);
// NAME=VALUE, in which no character is special.
net::FormPart literal_form_part(std::string_view argument);

}  // namespace wxtoken::api
