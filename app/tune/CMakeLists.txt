lockstep_library(tune COLD USES gromacs html report)
