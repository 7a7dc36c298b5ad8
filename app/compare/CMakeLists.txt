add_subdirectory(hooks)
add_subdirectory(replay)
lockstep_library(compare COLD USES compare_hooks compare_replay gromacs report)
