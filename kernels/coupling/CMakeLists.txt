lockstep_library(coupling
    SOURCES barostat.cpp coupling.cpp
    GPU_SOURCES coupling_gpu.cu
    USES update)
