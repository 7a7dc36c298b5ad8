include("${PROJECT_SOURCE_DIR}/cmake/Nvshmem.cmake")
if(LOCKSTEP_WITH_NVSHMEM)
    lockstep_library(transport WITHOUT nvshmem_absent.cpp USES ranks)
    target_link_libraries(lockstep_transport PRIVATE lockstep_nvshmem_headers CUDA::cudart_static)
    # An object of its own, which the simulator's programs replace.
    set_source_files_properties(nvshmem.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
    lockstep_library(transport WITHOUT nvshmem.cpp nvshmem_library.cpp USES ranks)
endif()
