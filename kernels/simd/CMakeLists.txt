lockstep_library(simd SOURCES instruction_set.cpp)
