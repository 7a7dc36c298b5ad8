lockstep_library(host COLD USES ranks)
target_link_libraries(lockstep_host PRIVATE ${CMAKE_DL_LIBS})
