// One way to run the input on the machine: hardware, ranks, task placement and transport.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "app/gromacs/capabilities.hpp"
#include "comm/transport/table.hpp"

namespace lockstep::tune {

/// The parts of a step that can each run on the CPU or a GPU.
enum class Task { Pairs, Mesh, Bonded, Update };

inline constexpr std::array kTasks{Task::Pairs, Task::Mesh, Task::Bonded, Task::Update};

/// The flag that places the task, without its dash.
constexpr const char* flagOf(Task task) {
    return std::array{"nb", "pme", "bonded", "update"}[static_cast<int>(task)];
}

/// Where a `Placement` or a `PlacementRequest` puts the task, if anywhere.
std::optional<Side> sideOf(const auto& placement, Task task) {
    const std::array<std::optional<Side>, kTasks.size()> sides{placement.pairs, placement.mesh,
                                                               placement.bonded, placement.update};
    return sides[static_cast<int>(task)];
}

bool isSamePlacement(const Placement& a, const Placement& b);

/// GPUs and cores are totals over all nodes and copies; ranks are those of one run.
struct Layout {
    int nodes = 1, gpus = 0, cores = 1;
    int ranks = 1, npme = 0;
    int copies = 1;       ///< Independent runs at the same time.
    bool threads = true;  ///< The ranks are threads of one process.
    bool graphs = true;
    Placement placement{Side::Device, Side::Device, Side::Device, Side::Device};
    /// Nothing for one rank, and for -comm auto, which can mix two transports on several nodes.
    std::optional<TransportKind> transport;
    int nstlist = 0;               ///< Only for GROMACS. 0 is the sweep's usual value.
    bool graphsOverRanks = false;  ///< Only for GROMACS: CUDA graphs, although there are several ranks.

    bool operator==(const Layout& other) const;
    [[nodiscard]] int threadsPerRank() const { return std::max(1, cores / (ranks * copies)); }
    [[nodiscard]] bool isOneRank() const { return ranks == 1 && copies == 1; }
    [[nodiscard]] bool sharesGpu() const { return gpus > 0 && ranks * copies > gpus; }
    [[nodiscard]] bool wantsMps() const { return sharesGpu() && (copies > 1 || !threads); }
    /// Whether messages go from GPU to GPU without being staged.
    [[nodiscard]] bool isDirect() const {
        return gpus > 0 && ranks > 1 && transport != TransportKind::Staged;
    }
    /// For a layout of GROMACS: whether it has a setting that Lockstep's layouts do not lead to.
    [[nodiscard]] bool isGromacsVariant() const {
        return nstlist > 0 || graphsOverRanks || transport == TransportKind::Nvshmem;
    }
    [[nodiscard]] int tasksOn(Side side) const;
    /// The transport's name, or "auto", or "none" for one rank.
    [[nodiscard]] std::string commName() const;
};

/// Such as "1 GPU" or "4 GPUs".
std::string counted(int count, std::string_view noun);

/// Such as "2 GPUs, 16 cores, 2 thread ranks (1 PME), peer, -bonded cpu".
std::string describe(const Layout& layout);
/// The same, with `commLabel` in the place of the transport's name. An empty label is left out.
std::string describe(const Layout& layout, std::string_view commLabel);

/// Breaks a tie in speed: less hardware, fewer ranks and fewer flags are simpler.
bool isSimpler(const Layout& a, const Layout& b);

/// Why GROMACS cannot run the layout, or empty if it can.
std::string whyGromacsCannot(const Layout& layout, const GromacsBuild& build);

/// One of Lockstep's layouts as GROMACS runs it. Every transport but `staged` becomes `direct`. So does
/// `staged` on the CPU, where there is nothing to stage.
Layout asGromacsRuns(Layout layout);

}  // namespace lockstep::tune
