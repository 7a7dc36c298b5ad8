lockstep_library(mdrun COLD USES predict report)
