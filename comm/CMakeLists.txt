find_package(Threads REQUIRED)
foreach(folder ranks transport probe)
    add_subdirectory(${folder})
    target_link_libraries(lockstep_${folder} PRIVATE MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Linux>:rt>)
    # The prefix that holds the other libraries may also hold the mpi.h of another MPI.
    target_include_directories(lockstep_${folder} SYSTEM BEFORE PRIVATE ${MPI_CXX_INCLUDE_DIRS})
endforeach()
