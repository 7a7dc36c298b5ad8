lockstep_library(bonded
    SOURCES bonded.cpp
    GPU_SOURCES bonded_gpu.cu
    USES atoms)
