lockstep_library(nonbonded
    SOURCES ewald_fit.cpp nonbonded.cpp nonbonded_cpu.cpp
    PACK_SOURCES row_packs_cpu.cpp
    GPU_SOURCES nonbonded_gpu.cu
    USES pairlist)
