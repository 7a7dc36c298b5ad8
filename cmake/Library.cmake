# lockstep_library() and lockstep_tests(), which make a target of a folder.

# The instruction sets of kernels/simd, by the number of floats in a vector.
set(pack_widths 4)
if(LOCKSTEP_SANITIZE OR LOCKSTEP_FUZZ)
    # Sanitizers do not see what the wider sets gather, and those take longest to build.
    target_compile_definitions(lockstep_options INTERFACE LOCKSTEP_PORTABLE_PACKS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND pack_widths 8 16)
    set(pack_flags_4 $<$<CONFIG:Release>:-O1>)  # Only processors from before 2013 would run it.
    # Left to itself on x86, GCC does not interleave the long chains of operations of several pairs.
    set(interleave "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
    set(pack_flags_8 -mavx2 -mfma "${interleave}")
    set(pack_flags_16 -mavx512f -mavx512dq -mfma "${interleave}")
endif()

# Most of the time that a small file takes goes into its headers and their templates, so the files of a folder are
# compiled as one. Names that are private to a file must therefore be unique in its folder.
option(CMAKE_UNITY_BUILD "Compile the C++ files of each folder together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# For code that no step runs, which is not worth the time that optimising it further would take.
set(cold_flags $<$<CONFIG:Release>:-O1>)

# lockstep_leave_out(FILE...) records sources of this folder that only another configuration compiles.
# scripts/lint fails on a source that is neither compiled nor recorded.
file(WRITE "${PROJECT_BINARY_DIR}/left_out_sources.txt" "")
function(lockstep_leave_out)
    foreach(source IN LISTS ARGN)
        file(REAL_PATH "${source}" path)
        file(APPEND "${PROJECT_BINARY_DIR}/left_out_sources.txt" "\"${path}\"\n")
    endforeach()
endfunction()

# lockstep_library(NAME [COLD] [PACK_SOURCES ...] [WITHOUT ...] [USES ...]) makes the library lockstep_NAME of
# every source in the current folder.
#   COLD          compiles them with cold_flags.
#   PACK_SOURCES  are built once for each instruction set.
#   WITHOUT       names sources that this configuration leaves out. Without CUDA, so are all .cu files.
#   USES          names the other lockstep libraries whose headers it includes.
function(lockstep_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg COLD "" "PACK_SOURCES;WITHOUT;USES")
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp *.cu)
    if(NOT LOCKSTEP_WITH_CUDA)
        file(GLOB kernels RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cu)
        list(APPEND arg_WITHOUT ${kernels})
    endif()
    lockstep_leave_out(${arg_WITHOUT})
    list(REMOVE_ITEM sources "" ${arg_WITHOUT} ${arg_PACK_SOURCES})
    add_library(lockstep_${name} STATIC ${sources})
    list(TRANSFORM arg_USES PREPEND lockstep_)
    target_link_libraries(lockstep_${name} PUBLIC lockstep_options ${arg_USES})
    if(arg_COLD)
        target_compile_options(lockstep_${name} PRIVATE ${cold_flags})
    endif()

    if(arg_PACK_SOURCES)
        # Their loops are unrolled and vectorised by hand, so -O3 would only take longer.
        foreach(width IN LISTS pack_widths)
            set(variant lockstep_${name}_pack${width})
            add_library(${variant} OBJECT ${arg_PACK_SOURCES})
            target_link_libraries(${variant} PRIVATE lockstep_options)
            target_compile_options(${variant} PRIVATE $<$<CONFIG:Release>:-O2> ${pack_flags_${width}})
            target_compile_definitions(${variant} PRIVATE
                LOCKSTEP_PACK_WIDTH=${width} LOCKSTEP_PACK_NAMESPACE=pack${width})
            set_target_properties(${variant} PROPERTIES UNITY_BUILD OFF)
            target_sources(lockstep_${name} PRIVATE $<TARGET_OBJECTS:${variant}>)
        endforeach()
    endif()
endfunction()

# lockstep_tests(NAME [WITHOUT ...] LINK ...) makes the program NAME of every source in the current folder
# but those WITHOUT, which are other targets'.
function(lockstep_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "WITHOUT;LINK")
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
    list(REMOVE_ITEM sources "" ${arg_WITHOUT})
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE ${arg_LINK})
    target_compile_options(${name} PRIVATE ${cold_flags})
endfunction()
