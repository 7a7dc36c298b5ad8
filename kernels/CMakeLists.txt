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
