add_subdirectory(comm)
add_subdirectory(input)

add_subdirectory(support)
add_subdirectory(physics)
add_subdirectory(planning)
add_subdirectory(decomposition)
add_subdirectory(cli)
