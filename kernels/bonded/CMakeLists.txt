lockstep_library(bonded
    SOURCES bonded.cpp term_tables.cpp
    GPU_SOURCES bonded_gpu.cu
    USES atoms perturbed)
