lockstep_library(pme USES device model simd)
