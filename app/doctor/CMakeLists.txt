lockstep_library(doctor COLD USES report)
target_link_libraries(lockstep_doctor PRIVATE ${CMAKE_DL_LIBS})
