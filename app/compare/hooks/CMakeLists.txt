lockstep_library(compare_hooks USES step)
