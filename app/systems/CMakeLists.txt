lockstep_library(systems
    SOURCES builtin.cpp export.cpp gro.cpp lattice.cpp molecules.cpp velocities.cpp
    USES model)
