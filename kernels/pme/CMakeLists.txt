lockstep_library(pme USES device model simd)
target_link_libraries(lockstep_pme PRIVATE FFTW::float)
