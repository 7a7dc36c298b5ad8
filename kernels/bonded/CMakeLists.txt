lockstep_library(bonded USES perturbed)
