cmake_minimum_required(VERSION 3.24)
project(Lockstep VERSION 0.1.0 LANGUAGES CXX)

option(LOCKSTEP_CUDA "Build the GPU kernels if there is a CUDA compiler" ON)
option(LOCKSTEP_TESTS "Build the tests" ON)
option(LOCKSTEP_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Options.cmake)

add_subdirectory(kernels)
add_subdirectory(comm)
add_subdirectory(decomposition)
add_subdirectory(app)

if(LOCKSTEP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
