// Faults and limits of direct GPU communication in GROMACS's releases.
#pragma once

#include <string>
#include <vector>

#include "app/gromacs/capabilities.hpp"

namespace lockstep {

/// The traits of a run with direct GPU communication that decide which faults it can meet.
struct DirectGromacsRun {
    int ranks = 1, pmeRanks = 0, gpus = 0;
    bool ranksAreThreads = true;
    Placement placement;
    bool isPerturbed = false;  ///< It is a free-energy run.
};

/// One sentence for each fault or limit that the build's release has in such a run. None if the release is
/// not known, or if no messages pass between GPU ranks.
std::vector<std::string> gromacsWarnings(const GromacsBuild& build, const DirectGromacsRun& run);

}  // namespace lockstep
