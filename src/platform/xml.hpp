#pragma once

#include <map>
#include <string>
#include <string_view>

namespace wxtoken::platform {

using XmlFields = std::map<std::string, std::string>;

// The trimmed text of each child of the root, by name. Of two with one name, the first counts. Empty if `xml` is not
// well formed, or has a DOCTYPE, which is the only place to define an entity. Throws Exit::config if expat is missing.
XmlFields xml_fields(std::string_view xml);

}  // namespace wxtoken::platform
