// JSON text as editors and Windows save it.
#pragma once

#include <optional>

#include "base/spool.hpp"

namespace wxtoken::api {

// The same text in UTF-8 with no byte order mark. Nothing unless it is UTF-8 or UTF-16: other encodings cannot be told
// apart.
std::optional<Spool> as_utf8(Spool text);

}  // namespace wxtoken::api
