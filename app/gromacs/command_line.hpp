// Command lines for real GROMACS, for users to paste.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/cli/options.hpp"
#include "app/step/run_plan.hpp"

namespace lockstep {

/// `word` as one argument of a POSIX shell, in quotes if it needs them.
std::string shellWord(std::string_view word);

/// One run of GROMACS 2026.
struct GromacsRun {
    std::string tpr;
    RankLayout ranks;
    Placement placement;  ///< One that `placementForGromacs` gives.
    bool ranksAreThreads = true;
    int threadsPerRank = 1;
    bool staged = false;  ///< Direct GPU communication is the default.
    std::vector<std::string> moreFlags;

    /// As NAME=VALUE.
    [[nodiscard]] std::vector<std::string> variables() const;
    /// What follows `gmx`, not quoted.
    [[nodiscard]] std::vector<std::string> arguments() const;
    /// The whole line for a shell, with the variables and any launcher.
    [[nodiscard]] std::string commandLine() const;
};

/// `wanted`, with the tasks that GROMACS refuses to run on a GPU in this layout moved to the CPU.
Placement placementForGromacs(Placement wanted, const System& system, const RankLayout& ranks);

}  // namespace lockstep
