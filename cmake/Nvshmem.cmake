# Sets LOCKSTEP_WITH_NVSHMEM. The build needs only NVSHMEM's headers; the program loads the library when asked to.
set(LOCKSTEP_WITH_NVSHMEM OFF)
if(NOT LOCKSTEP_WITH_CUDA)
    return()
endif()

find_path(NVSHMEM_INCLUDE_DIR nvshmem_host.h
    HINTS ${NVSHMEM_ROOT} ENV NVSHMEM_ROOT ENV NVSHMEM_HOME PATH_SUFFIXES include)
if(NOT NVSHMEM_INCLUDE_DIR)
    message(STATUS "Lockstep: no nvshmem transport, because NVSHMEM was not found; NVSHMEM_ROOT says where it is")
    return()
endif()

set(LOCKSTEP_WITH_NVSHMEM ON)
cmake_path(GET NVSHMEM_INCLUDE_DIR PARENT_PATH nvshmem_prefix)
add_library(lockstep_nvshmem_headers INTERFACE)
target_include_directories(lockstep_nvshmem_headers SYSTEM INTERFACE "${NVSHMEM_INCLUDE_DIR}")
target_compile_definitions(lockstep_nvshmem_headers INTERFACE LOCKSTEP_NVSHMEM_LIBRARY_DIR="${nvshmem_prefix}/lib")
message(STATUS "Lockstep: NVSHMEM from ${nvshmem_prefix}")
