add_executable(planning_tests planning_test.cpp)
target_link_libraries(planning_tests PRIVATE test_harness)
add_test(NAME planning COMMAND planning_tests)
