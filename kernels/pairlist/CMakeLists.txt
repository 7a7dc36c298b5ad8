lockstep_library(pairlist
    SOURCES buffer_model.cpp exclusions.cpp list_plan.cpp pair_list.cpp
            pair_list_cpu.cpp
    PACK_SOURCES list_packs_cpu.cpp
    GPU_SOURCES pair_list_gpu.cu
    USES atoms simd)
