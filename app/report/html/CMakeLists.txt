lockstep_library(html COLD)
