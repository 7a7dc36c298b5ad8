lockstep_library(probe USES transport)
