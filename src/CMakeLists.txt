find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
# Only their headers are used. fmt and toml++ are compiled in, and libcurl, OpenSSL and expat are loaded on first
# use, or linked below.
pkg_check_modules(HEADERS REQUIRED expat fmt tomlplusplus libcurl>=7.80 libssl>=3)
pkg_check_modules(LINKED REQUIRED hiredis libmd libutf8proc)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(wxtoken_core STATIC ${sources})
target_include_directories(wxtoken_core PUBLIC .)
target_include_directories(wxtoken_core SYSTEM PRIVATE ${HEADERS_INCLUDE_DIRS} ${LINKED_INCLUDE_DIRS})
target_precompile_headers(wxtoken_core PRIVATE ${common_headers} <fmt/core.h>)
target_compile_definitions(wxtoken_core PRIVATE WXTOKEN_VERSION="${PROJECT_VERSION}" PUBLIC _GLIBCXX_ASSERTIONS)
target_compile_options(wxtoken_core PRIVATE -ffunction-sections -fdata-sections -fstack-protector-strong)
target_link_libraries(wxtoken_core PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

# A warm `get` is mostly start-up, and each shared library adds to that, so a static one is preferred.
set(libraries hiredis md utf8proc)
if(WXTOKEN_STATIC)
  list(APPEND libraries curl ssl crypto z expat)
  target_compile_definitions(wxtoken_core PRIVATE WXTOKEN_STATIC)
endif()
foreach(name IN LISTS libraries)
  find_library(${name}_library NAMES lib${name}.a ${name} HINTS ${LINKED_LIBRARY_DIRS} NAMES_PER_DIR REQUIRED)
  target_link_libraries(wxtoken_core PRIVATE ${${name}_library})
endforeach()

add_executable(wxtoken main.cpp)
set_target_properties(wxtoken PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(wxtoken PRIVATE wxtoken_core)
target_link_options(wxtoken PRIVATE LINKER:--gc-sections,--as-needed,-z,relro,-z,now)
if(WXTOKEN_STATIC)
  target_link_options(wxtoken PRIVATE -static-pie -s)
  # Packed relocations are quicker to apply. They need glibc 2.36, which only this build can count on.
  target_link_options(wxtoken PRIVATE $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:LINKER:-z,pack-relative-relocs>)
endif()

if(NOT WXTOKEN_SANITIZE)
  set_target_properties(wxtoken_core wxtoken PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  target_compile_options(wxtoken_core PRIVATE $<$<CONFIG:Release>:-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2>)
  target_link_options(wxtoken PRIVATE -static-libstdc++ -static-libgcc)
  if(WXTOKEN_TESTS)
    # The objects hold machine code too, so that each test program need not optimise all of them again.
    target_compile_options(wxtoken_core PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-ffat-lto-objects>)
  endif()
endif()
