# Compiler settings that every target shares.
include(CheckCXXSourceRuns)

# Formulas call std::fma, which is slow unless it is one instruction.
set(default_cpu_flags "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_CROSSCOMPILING)
    check_cxx_source_runs(
        "int main() { return !(__builtin_cpu_supports(\"avx2\") && __builtin_cpu_supports(\"fma\")); }"
        LOCKSTEP_HAS_AVX2)
    if(LOCKSTEP_HAS_AVX2)
        set(default_cpu_flags -mavx2 -mfma)
    endif()
endif()
set(LOCKSTEP_CPU_FLAGS "${default_cpu_flags}" CACHE STRING "Instruction-set flags for CPU code")

set(host_flags ${LOCKSTEP_CPU_FLAGS} -ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow
    -Wno-missing-field-initializers)
set(device_flags --fmad=false --expt-relaxed-constexpr $<$<NOT:$<CONFIG:Release>>:-lineinfo> -Xcompiler=-Wall,-Wextra,-Wno-unknown-pragmas)
if(LOCKSTEP_WERROR)
    list(APPEND host_flags -Werror)
    list(APPEND device_flags --Werror=all-warnings)
endif()

add_library(lockstep_options INTERFACE)
target_include_directories(lockstep_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(lockstep_options INTERFACE LOCKSTEP_WITH_CUDA=$<BOOL:${LOCKSTEP_WITH_CUDA}>)
target_compile_options(lockstep_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${device_flags}>")
target_link_libraries(lockstep_options INTERFACE OpenMP::OpenMP_CXX fmt::fmt)

set(LOCKSTEP_SANITIZE "" CACHE STRING "Sanitizers for CPU code: address,undefined or thread; see scripts/sanitize")
if(LOCKSTEP_SANITIZE)
    set(sanitizer_flags -fsanitize=${LOCKSTEP_SANITIZE} -fno-sanitize-recover=all)
    target_compile_options(lockstep_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${sanitizer_flags};-g1>")
    target_link_options(lockstep_options INTERFACE ${sanitizer_flags})
endif()
