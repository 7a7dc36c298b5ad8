#include "app/gromacs/command_line.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace lockstep {
namespace {

/// Sets and unsets what each release that the build may be needs. A release ignores the others' variables.
void selectCommunication(const GromacsBuild& build, GromacsComm comm, CommandLine& command) {
    std::set<std::string> unset;
    for (const GromacsRelease& release : build.releases()) {
        for (const char* name : comm == GromacsComm::Staged ? release.setForStaged : release.setForDirect) {
            command.variables[name] = "1";
        }
        if (comm == GromacsComm::Staged) {
            unset.insert(release.unsetForStaged.begin(), release.unsetForStaged.end());
        }
    }
    if (!unset.empty()) {
        CommandLine wrapped{.arguments = {"env"}};
        for (const std::string& name : unset) {
            wrapped.add({"-u", name});
        }
        command.arguments = wrapped.add(command.arguments).arguments;
    }
}

void addVariables(const GromacsOptions& options, CommandLine& command) {
    const LayoutFlags& layout = options.layout;
    const PlacementRequest& placement = layout.placement;
    if (options.comm != GromacsComm::Default) {
        selectCommunication(options.build, options.comm, command);
    }
    const bool hasCpuTask = placement.pairs == Side::Host || placement.mesh == Side::Host ||
                            placement.bonded == Side::Host || placement.update == Side::Host;
    if (options.usesGraphs && layout.ranks == 1 && !hasCpuTask &&
        options.build.sometimes(&GromacsRelease::hasGraphs)) {
        command.variables["GMX_CUDA_GRAPH"] = "1";
    }
    if (layout.pmeRanks > 1 && placement.mesh == Side::Device) {
        command.variables["GMX_GPU_PME_DECOMPOSITION"] = "1";
    }
}

}  // namespace

std::vector<std::string> LayoutFlags::arguments() const {
    CommandLine flags;
    if (ranksAreThreads) {
        flags.add({"-ntmpi", std::to_string(ranks)});
    }
    flags.add({"-ntomp", std::to_string(threadsPerRank)});
    if (ranks > 1 && pmeRanks) {
        flags.add({"-npme", std::to_string(*pmeRanks)});
    }
    if (ranks > 1) {
        flags.add(gridFlag);
    }
    for (const auto& [flag, side] :
         {std::pair{"-nb", placement.pairs}, std::pair{"-pme", placement.mesh},
          std::pair{"-bonded", placement.bonded}, std::pair{"-update", placement.update}}) {
        if (side) {
            flags.add({flag, side == Side::Device ? "gpu" : "cpu"});
        }
    }
    return flags.arguments;
}

void GromacsOptions::addTo(CommandLine& command) const {
    LayoutFlags accepted = layout;
    accepted.ranksAreThreads = layout.ranksAreThreads && !build.usesMpi;  // gmx_mpi refuses even -ntmpi 1.
    if (!forcesGpuUpdate && layout.placement.update == Side::Device) {
        accepted.placement.update.reset();
    }
    command.add(accepted.arguments());
    if (pinning != GromacsPinning::Default) {
        const bool inherits =
            pinning == GromacsPinning::Inherit && build.always(&GromacsRelease::hasPinInherit);
        command.add({"-pin", inherits ? "inherit" : "off"});
    }
    if (searchInterval > 0 && std::ranges::count(moreFlags, "-nstlist") == 0) {
        command.add({"-nstlist", std::to_string(searchInterval)});
    }
    command.add(moreFlags);
    addVariables(*this, command);
}

std::string GromacsRun::commandLine() const {
    CommandLine command;
    if (!ranksAreThreads) {
        command.add({"mpirun", "-np", std::to_string(ranks.ranks())});
    }
    command.add({usualGromacsProgram(ranksAreThreads), "mdrun", "-s", tpr});
    const Int3 grid = ranks.grid;
    const GromacsOptions options{.build = build,
                                 .layout = {.ranks = ranks.ranks(),
                                            .ranksAreThreads = ranksAreThreads,
                                            .threadsPerRank = threadsPerRank,
                                            .pmeRanks = ranks.pmeRanks,
                                            .gridFlag = {"-dd", std::to_string(grid.x),
                                                         std::to_string(grid.y), std::to_string(grid.z)},
                                            .placement = requestFor(placement)},
                                 .comm = staged ? GromacsComm::Staged : GromacsComm::Direct,
                                 .moreFlags = moreFlags};
    options.addTo(command);
    return shellText(command);
}

PlacementRequest requestFor(const Placement& placement) {
    return {placement.pairs, placement.mesh, placement.bonded, placement.update};
}

const char* usualGromacsProgram(bool ranksAreThreads) {
    return ranksAreThreads ? "gmx" : "gmx_mpi";
}

}  // namespace lockstep
