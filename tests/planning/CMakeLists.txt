lockstep_tests(planning_tests LINK test_harness)
add_test(NAME planning COMMAND planning_tests)
