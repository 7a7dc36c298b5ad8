lockstep_library(mdrun COLD USES report)
