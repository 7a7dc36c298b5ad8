lockstep_library(pairlist PACK_SOURCES list_packs_cpu.cpp USES atoms simd)
