add_library(test_harness STATIC harness.cpp)
target_link_libraries(test_harness PUBLIC lockstep_setup Catch2::Catch2WithMain)
target_compile_definitions(test_harness PUBLIC LOCKSTEP_INPUTS="${PROJECT_SOURCE_DIR}/inputs")
