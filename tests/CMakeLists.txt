add_subdirectory(input)
