lockstep_tests(physics_tests LINK test_harness nlohmann_json::nlohmann_json)

foreach(topic forces pme pairlist dynamics coupling sites constraints restraints perturbation features beads shells)
    foreach(side cpu gpu)
        add_test(NAME ${topic}.${side} COMMAND physics_tests "[${topic}][${side}]")
        # These systems are too small to gain from threads.
        set_tests_properties(${topic}.${side} PROPERTIES
            ENVIRONMENT OMP_NUM_THREADS=1 SKIP_REGULAR_EXPRESSION "there is no GPU to test on")
    endforeach()
endforeach()

add_test(NAME tiling.gpu COMMAND physics_tests "[tiling]")
set_tests_properties(tiling.gpu PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU to test on")
