#include "app/doctor/mpi_library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <set>
#include <sstream>
#include <vector>

namespace lockstep::doctor {
namespace {

using Folders = std::vector<std::filesystem::path>;

Folders foldersOf(const Environment& environment, const char* variable) {
    Folders folders;
    std::istringstream list(variableOr(environment, variable));
    for (std::string folder; std::getline(list, folder, ':');) {
        folders.emplace_back(folder);
    }
    return folders;
}

/// Such as libmpi.so.40 or libmpich.so.12, but not a language binding such as libmpicxx.so.
bool isMpiLibrary(const std::string& name) {
    return name.starts_with("libmpi.so") || name.starts_with("libmpich.so");
}

/// The MPI libraries in the first of the folders that has any, with links resolved.
std::set<std::string> firstMpiLibraries(const Folders& folders) {
    std::set<std::string> libraries;
    for (auto folder = folders.begin(); folder != folders.end() && libraries.empty(); ++folder) {
        std::error_code unreadable;
        for (const auto& file : std::filesystem::directory_iterator(*folder, unreadable)) {
            if (isMpiLibrary(file.path().filename()) && file.is_regular_file(unreadable)) {
                libraries.insert(std::filesystem::canonical(file, unreadable));
            }
        }
    }
    return libraries;
}

/// The library folders of the first MPI installation on PATH.
Folders foldersOfMpiOnPath(const Environment& environment) {
    for (const std::filesystem::path& folder : foldersOf(environment, "PATH")) {
        for (const char* name : {"mpirun", "mpiexec", "mpicc"}) {
            std::error_code missing;
            const std::filesystem::path program = std::filesystem::canonical(folder / name, missing);
            if (!missing) {
                const std::filesystem::path prefix = program.parent_path().parent_path();
                return {prefix / "lib", prefix / "lib64"};
            }
        }
    }
    return {};
}

}  // namespace

std::string loadedMpiLibrary() {
    // A preloaded profiler may define MPI_Init, but leaves PMPI_Init to the library.
    const void* function = dlsym(RTLD_DEFAULT, "PMPI_Init");
    Dl_info origin{};
    if (function == nullptr || dladdr(function, &origin) == 0) {
        return "";
    }
    std::error_code removed;
    const std::string resolved = std::filesystem::canonical(origin.dli_fname, removed);
    return removed ? origin.dli_fname : resolved;
}

std::string otherMpiLibrary(const std::string& loaded, const Environment& environment) {
    std::set<std::string> offered = firstMpiLibraries(foldersOf(environment, "LD_LIBRARY_PATH"));
    if (offered.empty()) {
        offered = firstMpiLibraries(foldersOfMpiOnPath(environment));
    }
    return offered.empty() || offered.contains(loaded) ? "" : *offered.begin();
}

}  // namespace lockstep::doctor
