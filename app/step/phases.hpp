#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/device/stream.hpp"

namespace lockstep {

enum class Phase {
    Sort,
    Repartition,
    Search,
    Prune,
    Pairs,
    BoundarySearch,
    BoundaryPrune,
    BoundaryPairs,
    LocalTopology,
    Bonded,
    CollectiveSums,
    CollectiveForces,
    MeshRegroup,
    MeshSpread,
    MeshHalo,
    MeshSolve,
    MeshGather,
    Update,
    Coupling,
    CopyPositions,
    CopyForces,
    HaloPositions,
    HaloForces,
    HaloConstraints,
    SendPositions,
    SendForces,
    WaitForPositions,
    WaitForForces,
    DomainForces,
    Count
};
constexpr int kPhases = static_cast<int>(Phase::Count);

struct PhaseLabel {
    const char* name;
    std::string_view kind;  ///< compute, transfer, waiting, or span: one that holds other phases
    const char* track;      ///< Its line in a trace.
    bool rare = false;      ///< It runs in few steps, so every call is timed that can be.
};

// clang-format off
inline constexpr std::array<PhaseLabel, kPhases> kPhaseLabels{{
    {"Sort atoms",          "compute",  "boundary", true},
    {"Repartition",         "compute",  "boundary", true},
    {"Pair search",         "compute",  "interior", true},
    {"Prune list",          "compute",  "interior"},
    {"Pair forces",         "compute",  "interior"},
    {"Boundary search",     "compute",  "boundary", true},
    {"Boundary prune",      "compute",  "boundary"},
    {"Boundary pairs",      "compute",  "boundary"},
    {"Local topology",      "compute",  "boundary", true},
    {"Bonded forces",       "compute",  "boundary"},
    {"Pull/dipole sums",    "compute",  "boundary"},
    {"Pull/dipole forces",  "compute",  "interior"},
    {"PME sort",            "compute",  "mesh",     true},
    {"PME spread",          "compute",  "mesh"},
    {"PME mesh halo",       "transfer", "mesh"},
    {"PME FFT and solve",   "compute",  "mesh"},
    {"PME gather",          "compute",  "mesh"},
    {"Update",              "compute",  "interior"},
    {"Coupling",            "compute",  "interior", true},
    {"Copy positions",      "transfer", "copies"},
    {"Copy forces",         "transfer", "copies"},
    {"Halo positions",      "transfer", "halo"},
    {"Halo forces",         "transfer", "halo"},
    {"Halo constraints",    "transfer", "halo"},
    {"Send positions",      "transfer", "link"},
    {"Send forces",         "transfer", "link"},
    {"Wait for positions",  "waiting",  "waiting"},
    {"Wait for PME forces", "waiting",  "waiting"},
    {"Forces with halo",    "span",     "step"},
}};
// clang-format on

constexpr const PhaseLabel& labelOf(Phase phase) {
    return kPhaseLabels[static_cast<int>(phase)];
}

struct PhaseTime {
    Side side = Side::Host;
    std::int64_t calls = 0;
    std::int64_t bytesSent = 0;
    double seconds = 0;
};
using PhaseTimes = std::array<PhaseTime, kPhases>;

/// One call of a phase, or one of its messages, in seconds since the ranks started together.
struct TraceEvent {
    Phase phase = Phase::Count;
    Side side = Side::Host;
    int peer = -1;  ///< The receiver of a message; -1 for the phase itself.
    std::int64_t step = 0, bytes = 0;
    double start = 0, duration = 0;
};

/// How well one PP rank hides its halo, in the unit of the times that it is made from.
struct Overlap {
    double interior = 0, communication = 0, boundary = 0;
    double together = 0;  ///< From the start of the first of the three to the end of the last.

    explicit Overlap(const PhaseTimes& times) {
        const auto of = [&](Phase phase) { return times[static_cast<int>(phase)].seconds; };
        interior = of(Phase::Prune) + of(Phase::Pairs);
        communication = of(Phase::HaloPositions) + of(Phase::HaloForces);
        boundary = of(Phase::BoundaryPrune) + of(Phase::BoundaryPairs) + of(Phase::Bonded);
        together = of(Phase::DomainForces);
    }

    /// What perfect overlap of communication with the interior would take.
    [[nodiscard]] double ideal() const { return std::max(interior, communication) + boundary; }
    /// The share of the communication that did not lengthen the three together.
    [[nodiscard]] double hiddenShare() const {
        return communication > 0
                   ? std::clamp((interior + communication + boundary - together) / communication, 0.0, 1.0)
                   : 0;
    }
};

}  // namespace lockstep
