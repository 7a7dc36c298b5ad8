lockstep_library(step USES bonded collective coupling decomposition nonbonded perturbed split_mesh tiles)
