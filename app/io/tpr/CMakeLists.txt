lockstep_library(tpr COLD USES io)
