lockstep_library(update
    SOURCES leapfrog.cpp
    GPU_SOURCES update_gpu.cu
    USES atoms)
