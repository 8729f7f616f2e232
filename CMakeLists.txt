cmake_minimum_required(VERSION 3.20)
project(wxtoken VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Share one WeChat access token, and locks, between hosts")

option(WXTOKEN_TESTS "Build the tests, the fake issuer and the benchmarks" OFF)
option(WXTOKEN_STATIC "Link libcurl, OpenSSL and the C library in; scripts/build-static sets this" OFF)
option(WXTOKEN_WERROR "Treat compiler warnings as errors" OFF)
set(WXTOKEN_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
                    $<$<BOOL:${WXTOKEN_WERROR}>:-Werror>)
if(WXTOKEN_SANITIZE)
  add_compile_options(-fsanitize=${WXTOKEN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # That check opens a pipe, and reports a false error in the tests that leave no descriptor free.
  add_compile_options(-fno-sanitize=vptr)
  add_link_options(-fsanitize=${WXTOKEN_SANITIZE})
endif()

# With paths relative to the checkout, every clone of a user shares one cache. The "sloppiness" lets ccache keep a
# precompiled header whose source CMake wrote a moment ago.
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_INODECACHE=1
      CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime,pch_defines,time_macros ${CCACHE})
endif()

# Parsing these takes half the time of a usual file. scripts/tidy does not precompile, so it finds a missing #include.
set(common_headers <algorithm> <array> <chrono> <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span>
    <stdexcept> <string> <string_view> <thread> <variant> <vector>)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

add_subdirectory(src)
include(etc/install.cmake)
include(etc/packaging/package.cmake)

if(WXTOKEN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
