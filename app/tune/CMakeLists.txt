lockstep_library(tune COLD USES doctor gromacs host html report)
