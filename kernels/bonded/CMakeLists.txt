lockstep_library(bonded PACK_SOURCES term_packs_cpu.cpp USES perturbed)
