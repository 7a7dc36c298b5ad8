lockstep_library(tune COLD USES gromacs host html report)
