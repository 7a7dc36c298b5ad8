add_executable(physics_tests
    constraints_test.cpp coupling_test.cpp dynamics_test.cpp forces_test.cpp mesh_sizes_test.cpp pair_list_test.cpp
    perturbation_test.cpp restraints_test.cpp sites_test.cpp stored_results.cpp tuning_test.cpp
    invariants.cpp reference.cpp rigid_checks.cpp samples.cpp)
target_link_libraries(physics_tests PRIVATE test_harness nlohmann_json::nlohmann_json)

foreach(topic forces pme pairlist dynamics coupling sites constraints restraints perturbation)
    foreach(side cpu gpu)
        add_test(NAME ${topic}.${side} COMMAND physics_tests "[${topic}][${side}]")
        # These systems are too small to gain from threads.
        set_tests_properties(${topic}.${side} PROPERTIES
            ENVIRONMENT OMP_NUM_THREADS=1 SKIP_REGULAR_EXPRESSION "there is no GPU to test on")
    endforeach()
endforeach()
