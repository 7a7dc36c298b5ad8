set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's C++ bindings")
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt 9 REQUIRED)
find_package(cxxopts 3.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# Few FFTW installations have a working CMake package.
find_path(FFTW_INCLUDE_DIR fftw3.h HINTS ENV FFTW_ROOT ENV FFTW_DIR PATH_SUFFIXES include REQUIRED)
find_library(FFTW_LIBRARY fftw3f HINTS ENV FFTW_ROOT ENV FFTW_DIR PATH_SUFFIXES lib lib64 REQUIRED)
add_library(FFTW::float UNKNOWN IMPORTED)
set_target_properties(FFTW::float PROPERTIES
    IMPORTED_LOCATION "${FFTW_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${FFTW_INCLUDE_DIR}")

# For tests. Open MPI 4 and 5 must be told to run as root, and to start more ranks than there are cores.
set(LOCKSTEP_LAUNCHER_ENVIRONMENT OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_btl_tcp_if_include=lo)

if(LOCKSTEP_TESTS)
    find_package(Catch2 3 QUIET)
    if(NOT Catch2_FOUND)
        message(NOTICE "Lockstep: the tests are left out, because Catch2 3 was not found.")
        set(LOCKSTEP_TESTS OFF)
    endif()
endif()
