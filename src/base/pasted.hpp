#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

// What a console, an editor or an env file leaves on a value. The same rule holds for the config, files and variables.
namespace wxtoken {

// The value without spaces, line ends and invisible characters at its ends, and without one pair of quotes round it.
// Plain spaces inside the quotes are kept, so that any value can be written.
std::string_view unwrapped(std::string_view pasted);

// What is still wrong with the value after that, and what to do. It follows the name of the value's source, and shows
// none of the value.
std::optional<std::string> pasted_flaw(std::string_view pasted);

// A secret that could be read, but has such a flaw. A secret that cannot be read may only be meant for another user.
class FlawedSecret : public Error {
 public:
  explicit FlawedSecret(const std::string& message) : Error(Exit::config, message) {}
};

// Names a character that is hard to see, or that looks like ASCII punctuation: "U+00A0 (a no-break space)".
std::optional<std::string> describe_lookalike(char32_t code);

}  // namespace wxtoken
