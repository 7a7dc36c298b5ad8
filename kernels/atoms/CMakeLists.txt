lockstep_library(atoms USES device model)
