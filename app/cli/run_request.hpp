// What a command asks of one run. An empty optional leaves the choice to the input or to Lockstep.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "kernels/core/vec3.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

/// -nb, -pme, -bonded and -update.
struct PlacementRequest {
    std::optional<Side> pairs, mesh, bonded, update;
};

/// -npme, -dd and -dlb.
struct LayoutRequest {
    int pmeRanks = -1;
    std::optional<Int3> grid;
    std::optional<bool> balances;
};

/// -ntomp, -nt, -gpu_id and -gputasks.
struct HardwareRequest {
    std::optional<int> threadsPerRank, totalThreads;
    std::vector<int> gpuIds, gpuTasks;
};

/// -nsteps, -resetstep and -resethway.
struct LengthRequest {
    std::optional<std::int64_t> steps, resetStep;
    bool resetHalfway = false;  ///< `resetStep` overrides it.
    bool hasTimeLimit = false;  ///< Then "halfway" is half the time, if that comes before half the steps.
};

/// -nstlist and -tunepme, the options that change a trajectory's bits.
struct NumericsRequest {
    std::optional<int> searchInterval;
    bool tunesSplit = true;
};

/// Steps between outputs.
struct IntervalRequest {
    std::optional<int> log, positions, velocities, forces, compressedPositions, energyFile;
};

struct RunRequest {
    PlacementRequest placement;
    LayoutRequest layout;
    HardwareRequest hardware;
    LengthRequest length;
    NumericsRequest numerics;
    IntervalRequest intervals;
    std::optional<std::filesystem::path> checkpoint;  ///< To resume from.
    bool overlap = true;
    bool usesGraphs = true;
    bool usesProcessGraphs = true;
    bool traces = false;
    bool savesLastStep = false;
};

}  // namespace lockstep
