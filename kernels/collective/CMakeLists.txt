lockstep_library(collective USES atoms)
