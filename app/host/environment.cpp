#include "app/host/environment.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

Environment readEnvironment() {
    Environment environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const std::size_t equals = text.find('=');
        environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return environment;
}

std::string variableOr(const Environment& environment, std::string_view name, const char* otherwise) {
    const auto found = environment.find(name);
    return found == environment.end() ? otherwise : found->second;
}

bool isUnderLauncher(const Environment& environment) {
    if (const std::string tasks = variableOr(environment, "SLURM_STEP_NUM_TASKS");
        !tasks.empty() && tasks != "1") {
        return true;
    }
    const std::string ranks =
        variableOr(environment, "PMI_SIZE") + variableOr(environment, "OMPI_COMM_WORLD_SIZE");
    return !ranks.empty() && (ranks != "1" || !environment.contains("SLURM_PTY_PORT"));
}

bool isLauncherVariable(std::string_view name) {
    constexpr std::array kPrefixes{"PMI_", "PMIX_RANK", "PMIX_NAMESPACE", "SLURM_CPU_BIND"};
    return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

void requireMatchingLauncher(int ranks, const Environment& environment) {
    for (const char* variable : {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {
        const auto found = environment.find(variable);
        if (ranks == 1 && found != environment.end() && std::strtol(found->second.c_str(), nullptr, 10) > 1) {
            throw Error(
                ExitCode::BadInput,
                fmt::format(
                    "{} is {}, but {} sees one rank, so the launcher does not match it. Use the mpirun "
                    "that build/env.sh puts on PATH, or srun --mpi=pmi2.",
                    variable, found->second, Communicator::library()));
        }
    }
}

bool isMpsRunning(const Environment& environment) {
    const std::filesystem::path pipes = variableOr(environment, "CUDA_MPS_PIPE_DIRECTORY", "/tmp/nvidia-mps");
    return std::filesystem::exists(pipes / "control");
}

}  // namespace lockstep
