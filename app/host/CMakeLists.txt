lockstep_library(host COLD USES ranks)
