// The time of a step with a GPU or a core to each rank. docs/predict.md states the model and how it compares
// with runs.
#pragma once

#include "app/plan/predict/machine_file.hpp"
#include "app/plan/predict/traffic.hpp"

namespace lockstep::plan {

/// The parts of a step's time, along its critical path.
enum class StepPart { Pairs, MeshWork, Update, Search, Halo, MeshLink, MeshMessages, Launches, Count };
constexpr int kStepParts = static_cast<int>(StepPart::Count);

struct StepPartLabel {
    const char* name;
    const char* explanation;
};

inline constexpr std::array<StepPartLabel, kStepParts> kStepPartLabels{{
    {"pair work", "the pair and bonded forces, which shrink ever less as halos outgrow domains"},
    {"PME work", "the mesh, for which the PP ranks wait"},
    {"update", "the update, which nothing overlaps"},
    {"search", "repartitioning and the pair search"},
    {"halo", "the halo's messages, which too little interior work hides"},
    {"PP-PME link", "positions and forces on their way between PP and PME ranks"},
    {"PME messages", "the mesh halos and FFT transposes among the ranks that share the mesh"},
    {"launches", "launching kernels and messages, which takes the host longer than the GPU needs for them"},
}};

struct StepTime {
    std::array<double, kStepParts> seconds{};

    double& operator[](StepPart part) { return seconds[static_cast<int>(part)]; }
    [[nodiscard]] double total() const;
    /// The part that takes longest.
    [[nodiscard]] const StepPartLabel& limit() const;
};

/// The seconds that `work` takes on one GPU, by the kernel costs that `machine` must have. However small the
/// work, each kernel takes as long as its launch.
PerKernel timesFromCosts(const PerKernel& work, const MachineModel& machine);

/// The seconds that the busiest rank of each role computes in a step, with no links and no waiting.
struct BusiestRanks {
    double pp = 0, pme = 0;
};

/// The model's inputs that are the same for all layouts.
struct StepModel {
    const MachineModel& machine;
    PerKernel seconds;  ///< In an average step on one rank.
    Double3 heights;    ///< Of the box.
    ListPlan lists;
    bool hasMesh = false;
    double slowdown = 1;  ///< A factor on every kernel, because busy CPU cores slow each other down.
    double ppFactor = 1, meshFactor = 1;  ///< Further factors, on all kernels but the mesh's, and on those.

    /// Sets those two so that the kernels of this layout add up to the times that were `measured`.
    void scaleTo(const BusiestRanks& measured, const RankLayout& ranks, const Traffic& traffic);

    /// Nothing if the machine does not describe a link that the layout needs.
    [[nodiscard]] std::optional<StepTime> predict(const RankLayout& ranks, const Traffic& traffic,
                                                  TransportKind transport) const;
};

}  // namespace lockstep::plan
