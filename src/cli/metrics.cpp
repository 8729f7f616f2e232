#include "cli/metrics.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace wxtoken::cli {

std::string metric_header(std::string_view name, std::string_view help) {
  return fmt::format("# HELP wxtoken_{0} {1}\n# TYPE wxtoken_{0} gauge\n", name, help);
}

std::string single_metric(std::string_view name, std::string_view help, std::int64_t value) {
  return metric_header(name, help) + fmt::format("wxtoken_{} {}\n", name, value);
}

std::string label_value(std::string_view text) {
  return replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\"");
}

}  // namespace wxtoken::cli
