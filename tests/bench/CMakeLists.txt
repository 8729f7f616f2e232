# The least that a process can do to print a value from Redis.
add_executable(floor floor.cpp)
target_link_options(floor PRIVATE -fuse-ld=bfd LINKER:--as-needed)

file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
add_executable(bench bench.cpp race.cpp ${sources})
target_link_libraries(bench PRIVATE test_support)
set_property(SOURCE get_bench.cpp PROPERTY COMPILE_DEFINITIONS WXTOKEN_FLOOR="$<TARGET_FILE:floor>")
add_dependencies(bench floor wxtoken)
