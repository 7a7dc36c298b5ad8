lockstep_library(perturbed USES tiles)
