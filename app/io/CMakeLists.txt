add_subdirectory(tpr)
lockstep_library(io USES step)
