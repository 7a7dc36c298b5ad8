lockstep_library(nonbonded PACK_SOURCES row_packs_cpu.cpp USES tiles)
