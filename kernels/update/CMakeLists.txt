lockstep_library(update
    SOURCES coupled.cpp coupled_cpu.cpp leapfrog.cpp patches.cpp sites.cpp
    GPU_SOURCES coupled_gpu.cu update_gpu.cu
    USES atoms)
