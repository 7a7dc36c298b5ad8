lockstep_library(decomposition
    SOURCES mesh_link.cpp rank_layout.cpp
    USES comm model)
