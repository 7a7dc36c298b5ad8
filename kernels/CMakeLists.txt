lockstep_library(device
    SOURCES device/fft_cpu.cpp device/key_sort.cpp device/stream.cpp
    GPU_SOURCES device/fft_gpu.cpp device/key_sort_gpu.cu device/runtime_cuda.cpp)
target_link_libraries(lockstep_device PRIVATE FFTW::float)
if(LOCKSTEP_WITH_CUDA)
    target_link_libraries(lockstep_device PRIVATE CUDA::cudart_static CUDA::cufft ${CMAKE_DL_LIBS})
else()
    target_sources(lockstep_device PRIVATE device/runtime_absent.cpp)
endif()

lockstep_library(model
    SOURCES model/clusters.cpp model/corrections.cpp model/force_scale.cpp model/grouping.cpp model/limits.cpp
            model/system.cpp model/triplets.cpp)

lockstep_library(atoms
    SOURCES atoms/atom_data.cpp atoms/initial_state.cpp atoms/spatial_sort.cpp
    GPU_SOURCES atoms/atoms_gpu.cu
    USES device model)

lockstep_library(pairlist
    SOURCES pairlist/buffer_model.cpp pairlist/exclusions.cpp pairlist/list_plan.cpp pairlist/pair_list.cpp
            pairlist/pair_list_cpu.cpp
    GPU_SOURCES pairlist/pair_list_gpu.cu
    USES atoms)

lockstep_library(nonbonded
    SOURCES nonbonded/ewald_fit.cpp nonbonded/nonbonded.cpp nonbonded/nonbonded_cpu.cpp
    GPU_SOURCES nonbonded/nonbonded_gpu.cu
    USES pairlist)

lockstep_library(bonded
    SOURCES bonded/bonded.cpp
    GPU_SOURCES bonded/bonded_gpu.cu
    USES atoms)

lockstep_library(pme
    SOURCES pme/mesh.cpp pme/mesh_cpu.cpp
    GPU_SOURCES pme/mesh_gpu.cu
    USES device model)

lockstep_library(update
    SOURCES update/coupling.cpp update/leapfrog.cpp
    GPU_SOURCES update/update_gpu.cu
    USES atoms)
