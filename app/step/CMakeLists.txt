lockstep_library(step USES bonded coupling decomposition nonbonded split_mesh)
