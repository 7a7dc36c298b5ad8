add_executable(input_tests builtin_test.cpp damage_test.cpp gro_test.cpp tpr_test.cpp)
target_link_libraries(input_tests PRIVATE lockstep_systems lockstep_tpr Catch2::Catch2WithMain)
target_compile_definitions(input_tests PRIVATE LOCKSTEP_INPUTS="${PROJECT_SOURCE_DIR}/inputs")
add_test(NAME input COMMAND input_tests)
