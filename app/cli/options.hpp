// The command line, checked for form but not yet against the input or the machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/cli/parser.hpp"
#include "app/cli/run_request.hpp"
#include "app/host/environment.hpp"
#include "comm/transport/table.hpp"

namespace lockstep {

struct InputOptions {
    std::filesystem::path tpr;
    std::string builtin;  ///< If set, there is no `tpr`.
    int atoms = 24000;
    std::int64_t seed = 1;
    Int3 copies{1, 1, 1};
    bool approximate = false;
};

struct OutputOptions {
    std::filesystem::path log, trajectory, compressed, energies, checkpoint;
    std::optional<std::filesystem::path> configuration, json, trace;
    std::filesystem::path exportFolder = ".";
    bool append = true;
    bool backup = true;
    std::optional<int> mostBackups;  ///< Of one file, from GMX_MAXBACKUP.
    bool verbose = false;
    bool quiet = false;
};

/// The transport of each link. Empty is auto.
struct LinkRequest {
    std::optional<TransportKind> halo, mesh;
};

struct CommOptions {
    std::vector<TransportKind> transports;  ///< -comm. Empty for auto.
    /// -comm-halo and -comm-pme, if given. The inner optional is empty for auto.
    std::optional<std::optional<TransportKind>> halo, mesh;
    double timeoutSeconds = 600;

    /// `usual` on each link that has no flag of its own.
    [[nodiscard]] LinkRequest linksOver(std::optional<TransportKind> usual) const {
        return {halo.value_or(usual), mesh.value_or(usual)};
    }
};

struct Options {
    std::string commandLine;
    GivenFlags given;  ///< A command reads its own flags from here.
    InputOptions input;
    OutputOptions output;
    RunRequest run;
    CommOptions comm;
    int threadRanks = 0;                                 ///< 0 takes the launcher's processes.
    std::optional<double> mostHours, checkpointMinutes;  ///< Empty is never.
};

/// Throws `ExitCode::BadInput`.
Options readOptions(const ParsedCommandLine& commandLine, const Environment& environment = {});

/// Throws `ExitCode::BadInput` unless -nt agrees with -ntmpi and -ntomp, as it must for a single run.
void requireThreadsToAddUp(const Options& options);

}  // namespace lockstep
