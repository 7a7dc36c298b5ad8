lockstep_library(publish COLD USES html report tune)
