lockstep_library(update PACK_SOURCES solvent_packs_cpu.cpp USES atoms simd)
