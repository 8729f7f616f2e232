# The least that a process can do to print a value from Redis.
add_executable(floor floor.cpp)
target_link_options(floor PRIVATE LINKER:--as-needed)

file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
add_executable(bench bench.cpp race.cpp ${sources})
target_link_libraries(bench PRIVATE test_support)
target_compile_definitions(bench PRIVATE WXTOKEN_FLOOR="$<TARGET_FILE:floor>")
add_dependencies(bench floor wxtoken)
