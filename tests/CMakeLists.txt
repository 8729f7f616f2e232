find_package(doctest REQUIRED)

# There are dozens of programs to link.
add_link_options(-fuse-ld=mold $<$<CXX_COMPILER_ID:GNU>:-fno-lto>)

add_subdirectory(support)

# Links doctest's main into TARGET and makes each of its test cases a CTest test with the given label.
function(wxtoken_add_test_cases target label)
  target_link_libraries(${target} PRIVATE test_main)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}_cases.cmake)
  file(GENERATE OUTPUT ${script} CONTENT
       "include([[${PROJECT_SOURCE_DIR}/tests/support/test_cases.cmake]])
        add_test_cases([[$<TARGET_FILE:${target}>]] ${label})\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# Each scenario/NAME_test.cpp becomes the executable NAME_test.
file(GLOB scenarios CONFIGURE_DEPENDS scenario/*_test.cpp)
foreach(source IN LISTS scenarios)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O0)
  target_precompile_headers(${name} REUSE_FROM test_main)
  target_link_libraries(${name} PRIVATE test_support)
  wxtoken_add_test_cases(${name} scenario)
endforeach()

add_subdirectory(unit)
add_subdirectory(sim)
add_subdirectory(fuzz)
add_subdirectory(interop)
add_subdirectory(chaos)
add_subdirectory(bench)
add_subdirectory(release)
