add_library(fake_nvml MODULE fake_nvml.cpp)
# tests/cli/test_doctor.py looks for this one here.
add_library(faulty_mpi MODULE faulty_mpi.cpp)
target_link_libraries(faulty_mpi PRIVATE MPI::MPI_CXX)

lockstep_tests(doctor_tests WITHOUT fake_nvml.cpp faulty_mpi.cpp LINK lockstep_doctor Catch2::Catch2WithMain)
target_compile_definitions(doctor_tests PRIVATE LOCKSTEP_FAKE_NVML="$<TARGET_FILE:fake_nvml>")
add_dependencies(doctor_tests fake_nvml)
add_test(NAME doctor COMMAND doctor_tests)
