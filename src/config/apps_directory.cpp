#include "config/apps_directory.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "base/file.hpp"
#include "config/app_table.hpp"

namespace wxtoken::config {
namespace {

constexpr std::string_view extension = ".toml";

std::string directory_of(const Config& config) { return config.file.substr(0, config.file.rfind('/') + 1) + "apps.d"; }

std::string file_of(const Config& config, const std::string& name) {
  return fmt::format("{}/{}{}", directory_of(config), name, extension);
}

}  // namespace

bool has_app_file(const Config& config, const std::string& name) {
  return !config.file.empty() && is_app_name(name) &&
         (::access(file_of(config, name).c_str(), F_OK) == 0 || errno == EACCES);
}

std::vector<std::string> names_of_app_files(const Config& config) {
  if (config.file.empty()) return {};
  const auto files = list_directory(directory_of(config));
  if (!files && errno == ENOENT) return {};
  if (!files) throw Error(Exit::config, fmt::format("cannot read {}: {}", directory_of(config), errno_text()));
  std::vector<std::string> names;
  for (const std::string& file : *files) {
    std::string name = file.substr(0, file.size() - std::min(extension.size(), file.size()));
    if (file.ends_with(extension) && is_app_name(name)) names.push_back(std::move(name));
  }
  return names;
}

void add_app_file(Config& config, const std::string& name) {
  const std::string file = file_of(config, name);
  const auto error = error_from([&] {
    const Node root = parse_toml(read_file(file, max_config_bytes, Exit::config), file);
    add_app(config, name, Table(root, file));
  });
  if (error) config.bad_apps.push_back({.name = name, .file = file, .problem = error->what()});
}

void add_all_app_files(Config& config) {
  const auto error = error_from([&] {
    for (const std::string& name : names_of_app_files(config)) add_app_file(config, name);
  });
  if (error) config.bad_apps.push_back({.name = "apps.d", .file = directory_of(config), .problem = error->what()});
}

}  // namespace wxtoken::config
