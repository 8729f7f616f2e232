file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_(main|test)\\.cpp$")
add_library(simulation STATIC ${sources})
target_link_libraries(simulation PUBLIC wxtoken_core issuer_model)
target_precompile_headers(simulation PRIVATE ${common_headers})

add_executable(simulation_test simulation_test.cpp day_test.cpp)
target_link_libraries(simulation_test PRIVATE simulation)
wxtoken_add_test_cases(simulation_test simulation)

add_executable(simulate simulate_main.cpp)
target_link_libraries(simulate PRIVATE simulation)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
