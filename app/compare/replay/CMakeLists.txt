lockstep_library(compare_replay COLD USES report)
