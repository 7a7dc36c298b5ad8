lockstep_library(model
    SOURCES clusters.cpp corrections.cpp force_scale.cpp grouping.cpp limits.cpp
            system.cpp topology.cpp triplets.cpp)
