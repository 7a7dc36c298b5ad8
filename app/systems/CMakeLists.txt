lockstep_library(systems
    SOURCES builtin.cpp export.cpp gro.cpp lattice.cpp molecules.cpp replicate.cpp velocities.cpp
            whole_molecules.cpp
    USES model)
