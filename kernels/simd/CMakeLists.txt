lockstep_library(simd)
