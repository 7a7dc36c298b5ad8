add_subdirectory(hooks)
lockstep_library(compare COLD USES compare_hooks gromacs report)
