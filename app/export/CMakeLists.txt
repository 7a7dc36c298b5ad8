lockstep_library(export COLD USES report)
