lockstep_library(perturbed USES pairlist)
