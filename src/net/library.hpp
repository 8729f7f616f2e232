#pragma once

#include <string>

namespace wxtoken::net {

#ifdef WXTOKEN_STATIC

// The static binary holds its libraries, so there is nothing to load. Its code differs only here and in library.cpp.
class Library {
 public:
  Library(const std::string& file, const std::string& package);
};

#define WXTOKEN_IMPORT(name) decltype(&::name) name = &::name

#else

// A shared library that is loaded on first use and never unloaded. Most commands need neither HTTP nor TLS, and loading
// libcurl with its dependencies takes several times as long as a whole warm `get`.
class Library {
 public:
  // Throws Exit::config, naming the `package` to install.
  Library(const std::string& file, std::string package);

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;
  [[nodiscard]] void* checked(void* result) const;

  std::string package_;
  void* handle_;
};

// Declares a member with the name and type of a C function, bound to that function in a member called `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator
#define WXTOKEN_IMPORT(name) decltype(&::name) name = library.find<decltype(::name)>(#name)

#endif

}  // namespace wxtoken::net
