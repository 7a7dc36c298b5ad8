lockstep_library(gromacs COLD USES cli step)
