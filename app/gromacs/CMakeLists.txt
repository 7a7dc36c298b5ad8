lockstep_library(gromacs COLD USES setup)
