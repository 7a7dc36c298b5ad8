lockstep_library(tiles USES pairlist)
