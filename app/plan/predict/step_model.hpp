// The time of a step with a GPU or a core to each rank. docs/predict.md states the model and how it compares
// with runs.
#pragma once

#include "app/plan/predict/machine_file.hpp"
#include "app/plan/predict/traffic.hpp"

namespace lockstep::plan {

/// What a step's time goes to, along its longest chain of work.
enum class Cause { Pairs, MeshWork, Update, Search, Halo, MeshLink, MeshMessages, Launches, Count };
constexpr int kCauses = static_cast<int>(Cause::Count);

struct CauseLabel {
    const char* name;
    const char* explanation;
};

inline constexpr std::array<CauseLabel, kCauses> kCauseLabels{{
    {"pair work", "the pair and bonded forces, which shrink ever less as halos outgrow domains"},
    {"PME work", "the mesh, for which the PP ranks wait"},
    {"update", "the update, which nothing overlaps"},
    {"search", "repartitioning and the pair search"},
    {"halo", "the halo's messages, which too little interior work hides"},
    {"PP-PME link", "positions and forces on their way between PP and PME ranks"},
    {"PME messages", "the mesh halos and FFT transposes among the PME ranks"},
    {"launches", "launching kernels and messages, which takes the host longer than the GPU needs for them"},
}};

struct StepTime {
    std::array<double, kCauses> seconds{};

    double& operator[](Cause cause) { return seconds[static_cast<int>(cause)]; }
    [[nodiscard]] double total() const;
    [[nodiscard]] const CauseLabel& limit() const;
};

/// What holds for all layouts.
struct StepModel {
    const MachineModel& machine;
    PerKernel seconds;  ///< In an average step on one rank.
    Double3 heights;    ///< Of the box.
    ListPlan lists;
    bool hasMesh = false;
    double slowdown = 1;  ///< Of every kernel, because busy cores hinder each other.

    /// Nothing if the machine does not describe a link that the layout needs.
    [[nodiscard]] std::optional<StepTime> predict(const RankLayout& ranks, const Traffic& traffic,
                                                  const std::string& transport) const;
};

}  // namespace lockstep::plan
