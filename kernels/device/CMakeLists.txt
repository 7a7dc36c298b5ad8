lockstep_library(device
    SOURCES fft_cpu.cpp graph.cpp key_sort.cpp stream.cpp
    GPU_SOURCES fft_gpu.cpp key_sort_gpu.cu runtime_cuda.cpp step_clock_gpu.cu)
target_link_libraries(lockstep_device PRIVATE FFTW::float)
if(LOCKSTEP_WITH_CUDA)
    target_link_libraries(lockstep_device PRIVATE CUDA::cudart_static CUDA::cufft ${CMAKE_DL_LIBS})
else()
    target_sources(lockstep_device PRIVATE runtime_absent.cpp)
endif()
