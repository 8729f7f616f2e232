find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(HIREDIS REQUIRED hiredis)
pkg_check_modules(LIBMD REQUIRED libmd)
# Only their headers are used. fmt and toml++ are compiled in, and libcurl and OpenSSL are loaded on first use.
pkg_check_modules(HEADERS REQUIRED fmt tomlplusplus libcurl>=7.80 libssl>=3)
# A warm `get` is mostly start-up, and each shared library adds to that, so a static one is preferred.
find_library(HIREDIS_LIBRARY NAMES libhiredis.a hiredis HINTS ${HIREDIS_LIBRARY_DIRS} NAMES_PER_DIR REQUIRED)
find_library(LIBMD_LIBRARY NAMES libmd.a md HINTS ${LIBMD_LIBRARY_DIRS} NAMES_PER_DIR REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(wxtoken_core STATIC ${sources})
target_include_directories(wxtoken_core PUBLIC .)
target_include_directories(wxtoken_core SYSTEM PRIVATE
                           ${HIREDIS_INCLUDEDIR} ${LIBMD_INCLUDE_DIRS} ${HEADERS_INCLUDE_DIRS})
target_compile_definitions(wxtoken_core PRIVATE WXTOKEN_VERSION="${PROJECT_VERSION}"
                           PUBLIC _GLIBCXX_ASSERTIONS)
target_compile_options(wxtoken_core PRIVATE -ffunction-sections -fdata-sections -fstack-protector-strong)
if(NOT WXTOKEN_SANITIZE)
  target_compile_options(wxtoken_core PRIVATE $<$<CONFIG:Release>:-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2>)
endif()
target_link_libraries(wxtoken_core PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json
                      ${HIREDIS_LIBRARY} ${LIBMD_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

add_executable(wxtoken main.cpp)
set_target_properties(wxtoken PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(wxtoken PRIVATE wxtoken_core)
target_link_options(wxtoken PRIVATE LINKER:--gc-sections,--as-needed,-z,relro,-z,now)
include(CheckIPOSupported)
check_ipo_supported(RESULT has_lto)
if(has_lto AND NOT WXTOKEN_SANITIZE)
  set_target_properties(wxtoken_core wxtoken PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()
include(CheckLinkerFlag)
check_linker_flag(CXX "LINKER:--fatal-warnings,-z,pack-relative-relocs" WXTOKEN_CAN_PACK_RELOCATIONS)
target_link_options(wxtoken PRIVATE $<$<BOOL:${WXTOKEN_CAN_PACK_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)
if(NOT WXTOKEN_SANITIZE)
  target_link_options(wxtoken PRIVATE -static-libstdc++ -static-libgcc)
endif()
