lockstep_library(pme
    SOURCES error_model.cpp mesh.cpp mesh_cpu.cpp perturbed_source.cpp tuning.cpp
    GPU_SOURCES fused_solve_gpu.cu mesh_gpu.cu
    USES device model)
