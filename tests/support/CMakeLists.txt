find_package(nlohmann_json REQUIRED)
pkg_check_modules(test_httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(test_hiredis REQUIRED IMPORTED_TARGET hiredis)

# The issuer's rules alone, without HTTP or threads.
add_library(issuer_model STATIC issuer_model.cpp)
target_include_directories(issuer_model PUBLIC ..)

add_library(test_main STATIC test_main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_precompile_headers(test_main PRIVATE ${common_headers})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "(_main|/issuer_model)\\.cpp$")
add_library(test_support STATIC ${sources})
target_link_libraries(test_support
  PUBLIC issuer_model Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::test_httplib PkgConfig::test_hiredis)
target_precompile_headers(test_support PRIVATE ${common_headers})
# A file that is given an absolute path is compiled anew in each checkout.
set_property(SOURCE host.cpp PROPERTY COMPILE_DEFINITIONS WXTOKEN_BINARY="${PROJECT_BINARY_DIR}/wxtoken")
set_property(SOURCE files.cpp PROPERTY COMPILE_DEFINITIONS WXTOKEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(fake-issuer fake_issuer_main.cpp)
target_link_libraries(fake-issuer PRIVATE test_support)
set_target_properties(fake-issuer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# This code mostly waits for other processes, so compile time matters more than its speed.
foreach(target test_main test_support fake-issuer)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
