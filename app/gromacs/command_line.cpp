#include "app/gromacs/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace lockstep {

std::string shellWord(std::string_view word) {
    const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("+,-./:=_").find(letter) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain)) {
        return std::string(word);
    }
    std::string quoted = "'";
    for (const char letter : word) {
        quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return quoted + "'";
}

std::vector<std::string> GromacsRun::variables() const {
    std::vector<std::string> variables;
    if (staged) {
        variables.emplace_back("GMX_DISABLE_DIRECT_GPU_COMM=1");
    }
    if (ranks.pmeRanks > 1 && placement.mesh == Side::Device) {
        variables.emplace_back("GMX_GPU_PME_DECOMPOSITION=1");
    }
    return variables;
}

std::vector<std::string> GromacsRun::arguments() const {
    std::vector<std::string> words{"mdrun", "-s", tpr};
    const auto add = [&](const char* flag, const auto&... values) {
        words.insert(words.end(), {flag, fmt::to_string(values)...});
    };
    const auto place = [&](const char* flag, std::optional<Side> side) {
        if (side) {
            add(flag, side == Side::Device ? "gpu" : "cpu");
        }
    };
    if (ranksAreThreads) {
        add("-ntmpi", ranks.ranks());
    }
    add("-ntomp", threadsPerRank);
    if (ranks.ranks() > 1) {
        add("-npme", ranks.pmeRanks);
        add("-dd", ranks.grid.x, ranks.grid.y, ranks.grid.z);
    }
    place("-nb", placement.pairs);
    place("-pme", placement.mesh);
    place("-bonded", placement.bonded);
    place("-update", placement.update);
    words.insert(words.end(), moreFlags.begin(), moreFlags.end());
    return words;
}

std::string GromacsRun::commandLine() const {
    std::vector<std::string> words = variables();
    words.push_back(ranksAreThreads ? "gmx" : fmt::format("mpirun -np {} gmx_mpi", ranks.ranks()));
    std::ranges::transform(arguments(), std::back_inserter(words), shellWord);
    return fmt::format("{}", fmt::join(words, " "));
}

Placement placementForGromacs(Placement wanted, const System& system, const RankLayout& ranks) {
    const auto toHostIf = [](bool refused, std::optional<Side>& side) {
        side = side && refused ? Side::Host : side;
    };
    const bool pairsOnHost = wanted.pairs == Side::Host;
    toHostIf(pairsOnHost || (ranks.ranks() > 1 && ranks.pmeRanks == 0), wanted.mesh);
    toHostIf(pairsOnHost, wanted.bonded);
    const bool hasSites = std::ranges::any_of(system.topology.moleculeTypes,
                                              [](const MoleculeType& type) { return !type.sites.empty(); });
    const Dynamics& dynamics = system.dynamics;
    if (pairsOnHost || hasSites ||
        (dynamics.intervals.thermostat > 0 && dynamics.thermostat == ThermostatKind::NoseHoover)) {
        wanted.update = Side::Host;
    }
    return wanted;
}

}  // namespace lockstep
