#include "app/tune/software.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "app/host/environment.hpp"

namespace lockstep::tune {
namespace {

bool startsWithAny(const std::string& text, const auto& prefixes) {
    return std::ranges::any_of(prefixes, [&](const char* prefix) { return text.starts_with(prefix); });
}

/// The path, size and date of each communication library that `program` loads. They tell apart two builds of
/// one MPI version, such as one with CUDA support and one without.
std::string communicationLibrariesOf(const std::string& program, ProcessRunner& processes) {
    constexpr std::array kLibraries{"libmpi", "libucp", "libfabric"};
    constexpr double kSecondsToList = 60;
    // With this variable, the dynamic loader lists the libraries and does not run the program.
    const CommandLine command{{{"LD_TRACE_LOADED_OBJECTS", "1"}}, {program, "-version"}};
    std::istringstream words(processes.run(command, kSecondsToList).output);
    std::string text;
    for (std::filesystem::path word; words >> word;) {
        std::error_code unreadable;
        if (word.is_absolute() && startsWithAny(word.filename(), kLibraries)) {
            text +=
                fmt::format("; {} {} {}", std::filesystem::canonical(word, unreadable).string(),
                            std::filesystem::file_size(word, unreadable),
                            std::filesystem::last_write_time(word, unreadable).time_since_epoch().count());
        }
    }
    return text;
}

/// The variables that configure MPI and the libraries below it.
std::string mpiSettings() {
    constexpr std::array kPrefixes{"OMPI_MCA_", "MPIR_CVAR_", "MPICH_", "MV2_", "I_MPI_", "UCX_", "FI_"};
    CommandLine settings;
    for (const auto& [name, value] : readEnvironment()) {
        if (startsWithAny(name, kPrefixes)) {
            settings.variables[name] = value;
        }
    }
    return shellText(settings);
}

}  // namespace

Software surveySoftware(const Setup& setup, ProcessRunner& processes) {
    Software software{
        {"MPI", setup.allocation.mpi + communicationLibrariesOf(setup.allocation.lockstep, processes)},
        {"MPI's settings", mpiSettings()},
        {"the GPU driver", setup.allocation.driver}};
    if (setup.gromacs.isTimed()) {
        software["GROMACS's MPI"] = communicationLibrariesOf(setup.gromacs.path, processes);
    }
    return software;
}

}  // namespace lockstep::tune
