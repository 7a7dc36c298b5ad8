lockstep_tests(input_tests LINK lockstep_setup lockstep_export Catch2::Catch2WithMain)
target_compile_definitions(input_tests PRIVATE LOCKSTEP_INPUTS="${PROJECT_SOURCE_DIR}/inputs"
    LOCKSTEP_VERSION_1_CHECKPOINT="${CMAKE_CURRENT_SOURCE_DIR}/version-1.cpt")
add_test(NAME input COMMAND input_tests)
