lockstep_tests(compare_tests LINK test_harness lockstep_compare)
add_test(NAME compare COMMAND compare_tests "~[gpu]")
add_test(NAME compare.gpu COMMAND compare_tests "[gpu]")
set_tests_properties(compare.gpu PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU to test on")
