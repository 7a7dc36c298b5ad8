lockstep_tests(tune_tests LINK test_harness lockstep_tune lockstep_publish)
add_test(NAME tune COMMAND tune_tests)
