lockstep_library(html COLD USES report)
