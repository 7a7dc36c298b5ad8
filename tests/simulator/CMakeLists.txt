# CUDA on the CPU, and programs that are linked against it; see docs/simulator.md.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
if(LOCKSTEP_WITH_CUDA AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.5 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    find_package(Boost 1.74 QUIET CONFIG COMPONENTS context)
endif()
if(NOT TARGET Boost::context)
    lockstep_leave_out(${sources})
    return()
endif()

list(REMOVE_ITEM sources broken_rules.cpp)
add_library(simulator OBJECT ${sources})
target_link_libraries(simulator PUBLIC lockstep_options Boost::context)
target_include_directories(simulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(simulator PROPERTIES UNITY_BUILD OFF)

# For code with kernels: a call to access.cpp before every load and store.
set(kernel_flags -O2 -fno-strict-aliasing -fno-extern-tls-init
    -fsanitize=kernel-address --param=asan-instrumentation-with-call-threshold=0)

add_executable(broken_rules broken_rules.cpp)
target_compile_options(broken_rules PRIVATE ${kernel_flags})
target_link_libraries(broken_rules PRIVATE simulator)

function(add_rule_test fault expected)
    add_test(NAME simulator.${fault} COMMAND sh -c "\"$0\" ${fault} || true" $<TARGET_FILE:broken_rules>)
    set_tests_properties(simulator.${fault} PROPERTIES ENVIRONMENT "SIMULATED_GPUS=aab;CUDA_VISIBLE_DEVICES=0,1,2"
        TIMEOUT 20 PASS_REGULAR_EXPRESSION "${expected}")
endfunction()
add_rule_test(none "the result is right")
add_rule_test(none_in_waiting "both GPUs are idle")
add_rule_test(missing_barrier "the result is wrong")
add_rule_test(divergent_barrier "some lanes wait for their warp")
add_rule_test(overrun "out of bounds")
add_rule_test(shared_overrun "beyond its shared memory")
add_rule_test(shared_unasked "more shared memory than its kernel may")
add_rule_test(host_pointer "touched pageable host memory")
add_rule_test(misaligned "misaligned address")
add_rule_test(peer_pointer "the memory of a GPU without peer access")
add_rule_test(peer_copy "joins GPUs without peer access")
add_rule_test(no_peer "is no peer")
add_rule_test(foreign_stream "launched into a stream of another GPU")
add_rule_test(foreign_event "recorded in a stream of another GPU")
add_rule_test(event_outside_graph "an event from outside it")

# The kernels, compiled as C++. builtins.hpp stands in for the headers that only nvcc can read.
foreach(header cuda_runtime.h cuda_pipeline_primitives.h cub/device/device_radix_sort.cuh)
    file(CONFIGURE OUTPUT "blank/${header}" CONTENT "")
endforeach()
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS
    "${PROJECT_SOURCE_DIR}/kernels/*.cu" "${PROJECT_SOURCE_DIR}/decomposition/*.cu" "${PROJECT_SOURCE_DIR}/app/*.cu")
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_library(simulated_kernels OBJECT EXCLUDE_FROM_ALL ${kernels})
target_link_libraries(simulated_kernels PRIVATE simulator)
target_include_directories(simulated_kernels BEFORE PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/blank")
target_compile_options(simulated_kernels PRIVATE ${kernel_flags} -w "SHELL:-include tests/simulator/builtins.hpp")
set_target_properties(simulated_kernels PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

# Each of these programs again, as tests/simulator/NAME. The linker finds the kernels and CUDA's calls in the
# simulator first, and so takes neither from the libraries.
add_custom_target(simulated)
foreach(program lockstep physics_tests decomposition_tests comm_tests memory_tests property_tests)
    add_executable(simulated_${program} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${program}>)
    if(TARGET lockstep_nvshmem_headers)  # That library needs a real GPU.
        target_sources(simulated_${program} PRIVATE "${PROJECT_SOURCE_DIR}/comm/transport/nvshmem_absent.cpp")
    endif()
    get_target_property(libraries ${program} LINK_LIBRARIES)
    target_link_libraries(simulated_${program} PRIVATE simulator simulated_kernels ${libraries})
    set_target_properties(simulated_${program} PROPERTIES OUTPUT_NAME ${program})
    add_dependencies(simulated simulated_${program})
endforeach()

# scripts/simulate runs these. Tests that are tagged [long] take thousands of steps, and are left to real GPUs.
function(add_simulated_test name)
    add_test(NAME simulated.${name} CONFIGURATIONS simulated COMMAND ${ARGN})
    set_tests_properties(simulated.${name} PROPERTIES LABELS simulated
        ENVIRONMENT "OMP_NUM_THREADS=1;SIMULATED_GPUS=aaaaaaaa;${LOCKSTEP_LAUNCHER_ENVIRONMENT}")
endfunction()
foreach(topic forces pme pairlist dynamics coupling sites constraints restraints perturbation features beads shells tiling)
    add_simulated_test(${topic} simulated_physics_tests "[${topic}][gpu]~[long]")
endforeach()
add_simulated_test(domains simulated_decomposition_tests "[domains][gpu]~[long]")
add_simulated_test(comm.threads simulated_comm_tests --threads 3 [device])
add_simulated_test(comm.processes "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG} 3
    $<TARGET_FILE:simulated_comm_tests> [device])
add_simulated_test(property simulated_property_tests --threads 5 [device])
find_package(Python3 3.10 COMPONENTS Interpreter)
add_simulated_test(node "${CMAKE_COMMAND}" -E env LOCKSTEP=$<TARGET_FILE:simulated_lockstep>
    "MPIEXEC=${MPIEXEC_EXECUTABLE}" "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli"
    "${Python3_EXECUTABLE}" -B -m unittest discover --verbose --start-directory "${CMAKE_CURRENT_SOURCE_DIR}")
