# Sets LOCKSTEP_WITH_CUDA, and enables CUDA for the local GPU, or else for A100 and H100 with PTX for later ones.
set(LOCKSTEP_WITH_CUDA OFF)
if(LOCKSTEP_CUDA)
    include(CheckLanguage)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
        set(LOCKSTEP_WITH_CUDA ON)
    else()
        # Look again next time, in case a CUDA module has been loaded by then.
        unset(CMAKE_CUDA_COMPILER CACHE)
    endif()
endif()

if(NOT LOCKSTEP_WITH_CUDA)
    message(NOTICE "Lockstep: this build is CPU-only, because nvcc was not found or LOCKSTEP_CUDA is off.")
    return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(
        COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
        OUTPUT_VARIABLE capabilities RESULT_VARIABLE status ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${capabilities}")
    if(status EQUAL 0 AND architectures)
        list(TRANSFORM architectures REPLACE "\\." "")
        list(REMOVE_DUPLICATES architectures)
    else()
        set(architectures 80-real 90)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPU architectures")
endif()

enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
    # These releases do not know nvcc's flag for C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
find_package(CUDAToolkit 12 REQUIRED)
message(STATUS "Lockstep: GPU kernels for ${CMAKE_CUDA_ARCHITECTURES}")
