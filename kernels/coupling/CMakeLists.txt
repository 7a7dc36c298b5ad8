lockstep_library(coupling USES update)
