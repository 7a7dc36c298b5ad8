lockstep_library(atoms
    SOURCES atom_data.cpp initial_state.cpp spatial_sort.cpp
    GPU_SOURCES atoms_gpu.cu
    USES device model)
