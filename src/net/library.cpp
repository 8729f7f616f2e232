#include "net/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <nss.h>

#include "base/error.hpp"

namespace wxtoken::net {

#ifdef WXTOKEN_STATIC

namespace {

// glibc would load the modules that nsswitch.conf names. They are made for the host's glibc, and can crash ours.
// These two are built in.
[[gnu::constructor]] void use_built_in_name_services() {
  ::__nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"passwd", "group", "initgroups", "services"})
    ::__nss_configure_lookup(database, "files");
}

}  // namespace

// Defined here so that the linker takes this file, and with it the function above.
Library::Library(const std::string& /*file*/, const std::string& /*package*/) {}

#else

Library::Library(const std::string& file, std::string package)
    : package_(std::move(package)), handle_(checked(::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL))) {}

void* Library::symbol(const char* name) const { return checked(::dlsym(handle_, name)); }

void* Library::checked(void* result) const {
  if (result == nullptr) throw Error(Exit::config, fmt::format("{}: install {}", ::dlerror(), package_));
  return result;
}

#endif

}  // namespace wxtoken::net
