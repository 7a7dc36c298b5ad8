lockstep_library(ranks USES device)
