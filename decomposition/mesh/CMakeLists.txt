lockstep_library(split_mesh USES pme transport)
