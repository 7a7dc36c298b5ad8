lockstep_library(comm
    SOURCES communicator.cpp direct.cpp host_access_guard.cpp message_queue.cpp probe.cpp staged.cpp transport.cpp
    USES device)
target_link_libraries(lockstep_comm PRIVATE MPI::MPI_CXX)
