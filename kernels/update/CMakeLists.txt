lockstep_library(update USES atoms)
