# Needs Node, so scripts/interop runs it and CTest does not.
add_executable(interop EXCLUDE_FROM_ALL http.cpp oauth2.cpp rotation.cpp sdk.cpp)
target_compile_options(interop PRIVATE -O0)
target_link_libraries(interop PRIVATE test_support test_main)
