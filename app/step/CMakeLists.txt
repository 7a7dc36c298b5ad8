lockstep_library(step USES bonded collective coupling decomposition nonbonded split_mesh)
