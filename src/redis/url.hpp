#pragma once

#include "redis/options.hpp"

namespace wxtoken::redis {

// The options that a URL spells out, in the forms that other clients and cloud consoles write:
//
//   redis://[[USER]:PASSWORD@]HOST[:PORT][/DB]           also valkey and tcp; rediss, valkeys and tls for TLS
//   redis+sentinel://[LOGIN@]HOST[:PORT],.../MASTER[/DB]
//   redis+cluster://[LOGIN@]HOST[:PORT],...
//   unix://[LOGIN@]/PATH[?db=DB]
//   HOST:PORT
//
// Throws Exit::config, with a message that is to follow the name of the URL's source. It names the part that is not
// understood, and shows no part that could be a password.
Options parse_url(std::string_view url);

}  // namespace wxtoken::redis
