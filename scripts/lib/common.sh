# shellcheck shell=bash
# What the shell scripts share. Source it; it sets $root and $build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${LOCKSTEP_BUILD_DIR:-$root/build}")
export LOCKSTEP_BUILD_DIR=$build

say() { printf 'lockstep: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# nproc would answer with OMP_NUM_THREADS.
cores() { env -u OMP_NUM_THREADS nproc; }

# cached NAME: prints that variable of the CMake cache, or nothing.
cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# Puts the build's mpirun on PATH. Open MPI would otherwise refuse root, refuse more ranks than cores, and
# bind all of a rank's threads to one core. OMPI_MCA_* is its version 4, PRTE_MCA_* its version 5.
use_build_mpi() {
    # shellcheck source=/dev/null
    source "$build/env.sh"
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=${OMPI_MCA_rmaps_base_oversubscribe:-1}
    export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
    export PRTE_MCA_rmaps_default_mapping_policy=${PRTE_MCA_rmaps_default_mapping_policy:-:oversubscribe}
    export PRTE_MCA_hwloc_default_binding_policy=${PRTE_MCA_hwloc_default_binding_policy:-none}
}

# configure_like_build FOLDER [CMAKE_ARGUMENT...]: configures another folder with the build's compilers and libraries.
configure_like_build() {
    local name inherited=()
    [[ -f $build/env.sh ]] || "$root/scripts/build" --configure-only
    use_build_mpi
    for name in CMAKE_PREFIX_PATH CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CUDA_HOST_COMPILER \
        CMAKE_EXE_LINKER_FLAGS MPI_CXX_COMPILER LOCKSTEP_CUDA; do
        [[ -z $(cached "$name") ]] || inherited+=("-D$name=$(cached "$name")")
    done
    cmake -S "$root" -B "$1" "${inherited[@]}" "${@:2}" >/dev/null
}

# conda_env PREFIX PACKAGE...: makes PREFIX hold these conda-forge packages, and logs to PREFIX.log.
# The list is stored last, so an environment that is half made or out of date is made again.
conda_env() {
    local prefix=$1 tool
    shift
    [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return
    mkdir -p "$(dirname "$prefix")"
    # After "conda init" and its like, the program may be only a shell function and one of these variables.
    for tool in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        have "$tool" || continue
        say "installing into $prefix with $tool: $*"
        rm -rf "$prefix"
        if "$tool" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" \
            >"$prefix.log" 2>&1; then
            echo "$*" >"$prefix/.packages"
            return
        fi
        tail -n 15 "$prefix.log" >&2
        say "$tool failed; see $prefix.log"
    done
    rm -rf "$prefix"
    return 1
}
