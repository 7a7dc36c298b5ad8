#include "app/host/environment.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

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

}  // namespace lockstep
