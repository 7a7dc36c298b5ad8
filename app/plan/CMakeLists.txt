add_subdirectory(predict)
lockstep_library(plan COLD USES predict)
