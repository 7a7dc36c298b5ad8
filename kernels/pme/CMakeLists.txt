lockstep_library(pme
    SOURCES mesh.cpp mesh_cpu.cpp perturbed_source.cpp
    GPU_SOURCES mesh_gpu.cu
    USES device model)
