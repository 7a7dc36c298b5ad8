lockstep_library(perturbed
    SOURCES mixed_potential.cpp perturbed_atoms.cpp perturbed_pairs.cpp
    GPU_SOURCES perturbed_gpu.cu
    USES pairlist)
