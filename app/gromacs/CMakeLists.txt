lockstep_library(gromacs COLD USES cli host step)
