lockstep_library(systems USES model)
