add_library(comm_test_harness OBJECT harness.cpp)
target_link_libraries(comm_test_harness PUBLIC lockstep_probe Catch2::Catch2)

lockstep_tests(comm_tests WITHOUT failing_ranks.cpp harness.cpp stalling_mpi.cpp steady_memory_test.cpp
    LINK comm_test_harness lockstep_setup)
add_executable(memory_tests steady_memory_test.cpp)
target_link_libraries(memory_tests PRIVATE comm_test_harness test_harness)
add_executable(failing_ranks failing_ranks.cpp)
target_link_libraries(failing_ranks PRIVATE lockstep_setup)
# tests/cli/test_faults.py looks for this one here.
add_library(stalling_mpi MODULE stalling_mpi.cpp)
target_link_libraries(stalling_mpi PRIVATE MPI::MPI_CXX)
target_include_directories(stalling_mpi SYSTEM BEFORE PRIVATE ${MPI_CXX_INCLUDE_DIRS})

set(launch "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})

add_test(NAME comm.choice COMMAND comm_tests --threads 1 [choice])
foreach(side host device)
    foreach(ranks 2 3)
        add_test(NAME comm.${side}.processes${ranks} COMMAND ${launch} ${ranks} $<TARGET_FILE:comm_tests> [${side}])
        add_test(NAME comm.${side}.threads${ranks} COMMAND comm_tests --threads ${ranks} [${side}])
    endforeach()
    add_test(NAME comm.${side}.memory.processes COMMAND ${launch} 3 $<TARGET_FILE:memory_tests> [${side}])
    add_test(NAME comm.${side}.memory.threads COMMAND memory_tests --threads 3 [${side}])
endforeach()
# These count the GPU memory of all processes, so nothing else may run.
set_tests_properties(comm.device.memory.processes comm.device.memory.threads PROPERTIES RUN_SERIAL TRUE)
# More streams than a GPU has hardware queues.
add_test(NAME comm.device.threads9 COMMAND comm_tests --threads 9 [device])

# add_exit_test(NAME CODE COMMAND...) passes if the command exits with CODE.
function(add_exit_test name code)
    add_test(NAME comm.exit.${name} COMMAND sh -c "\"$@\"; test $? -eq ${code}" sh ${ARGN})
endfunction()

set(failing $<TARGET_FILE:failing_ranks>)
add_exit_test(threads_and_launcher 2 ${launch} 2 ${failing} 2 staged shared)
add_exit_test(threads.shared 3 ${failing} 2 peer shared)
add_exit_test(threads.alone 2 ${failing} 2 peer alone)
add_exit_test(threads.stall 4 ${failing} 2 direct stall)
add_exit_test(processes.shared 3 ${launch} 2 ${failing} 0 rma shared)
add_exit_test(processes.alone 2 ${launch} 2 ${failing} 0 rma alone)
add_exit_test(processes.stall 4 ${launch} 2 ${failing} 0 peer stall)

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 300 ENVIRONMENT "${LOCKSTEP_LAUNCHER_ENVIRONMENT}")
# Open MPI's own one-sided component leaks (see docs/transports.md). These let it take UCX's on any machine.
set_property(TEST comm.host.memory.processes APPEND PROPERTY ENVIRONMENT
    OMPI_MCA_opal_common_ucx_tls=any OMPI_MCA_opal_common_ucx_devices=any UCX_TLS=sm,self)
list(FILTER tests INCLUDE REGEX "device")
# Skips are found by their text, because Catch2's exit code for a skip is also ours for a time-out.
set_tests_properties(${tests} PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")
