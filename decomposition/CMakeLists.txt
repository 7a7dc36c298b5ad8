add_subdirectory(mesh)
lockstep_library(decomposition USES pairlist pme transport update)
