lockstep_tests(property_tests LINK comm_test_harness lockstep_compare_hooks lockstep_setup)

foreach(ranks 4 6)
    add_test(NAME property.threads${ranks} COMMAND property_tests --threads ${ranks} [host])
endforeach()
add_test(NAME property.processes
    COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:property_tests> [host])
add_test(NAME property.device COMMAND property_tests --threads 5 [device])
get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 300 ENVIRONMENT "${LOCKSTEP_LAUNCHER_ENVIRONMENT}"
    SKIP_REGULAR_EXPRESSION "there is no GPU")
