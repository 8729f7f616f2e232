# These need the release files, so scripts/test-static and scripts/test-release run them and CTest does not.
foreach(name static_test packages_test)
  add_executable(${name} ${name}.cpp root.cpp)
  target_compile_options(${name} PRIVATE -O0)
  target_precompile_headers(${name} REUSE_FROM test_main)
  target_link_libraries(${name} PRIVATE test_support test_main)
endforeach()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_executable(static_faketime faketime.cpp)
  set_target_properties(static_faketime PROPERTIES OUTPUT_NAME faketime RUNTIME_OUTPUT_DIRECTORY bin)
endif()
