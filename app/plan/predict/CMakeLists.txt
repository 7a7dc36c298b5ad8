# The binary holds the machine files, so that their names work from any folder.
file(GLOB machines CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/inputs/machines/*.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${machines})
set(entries "")
foreach(machine IN LISTS machines)
    cmake_path(GET machine STEM name)
    file(READ "${machine}" text)
    string(APPEND entries "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT shipped_machines.inc CONTENT "@entries@" @ONLY)

lockstep_library(predict COLD USES html report)
target_include_directories(lockstep_predict PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
