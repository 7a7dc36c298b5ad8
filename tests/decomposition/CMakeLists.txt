lockstep_tests(decomposition_tests LINK test_harness)

add_test(NAME geometry COMMAND decomposition_tests "[geometry]")
foreach(side cpu gpu)
    add_test(NAME domains.${side} COMMAND decomposition_tests "[domains][${side}]")
    set_tests_properties(domains.${side} PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU to test on")
endforeach()
