lockstep_library(setup COLD USES cli host probe systems tpr)
