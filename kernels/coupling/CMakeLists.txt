lockstep_library(coupling
    SOURCES coupling.cpp
    GPU_SOURCES coupling_gpu.cu
    USES update)
