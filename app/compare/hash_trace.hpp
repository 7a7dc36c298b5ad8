#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "app/step/simulation.hpp"

namespace lockstep::compare {

/// Where a run first differs from another: later than step `after`, and no later than `step`.
struct Bracket {
    std::int64_t after = 0, step = 0;

    [[nodiscard]] bool isExact() const { return after + 1 == step; }
};

/// The hashes of what a run reports, step by step: energies wherever it computes them, and its state and
/// forces wherever it is sampled. Two trails are compared in what both have.
class HashTrace {
public:
    /// `expected` is that of a finished run from `firstStep`, or null. It must last while this one grows.
    explicit HashTrace(std::int64_t firstStep = 0, const HashTrace* expected = nullptr)
        : expected_(expected), agreed_(firstStep - 1), reached_(firstStep - 1) {}

    void add(const StepReport& report);
    /// The run failed, so it differs at the next step that is expected, if not before.
    void breakOff();

    [[nodiscard]] const std::optional<Bracket>& difference() const { return difference_; }
    // The first that differ. With nothing expected, the first of all.
    [[nodiscard]] const std::optional<Energies>& energies() const { return energies_; }
    [[nodiscard]] const std::optional<Snapshot>& state() const { return state_; }

private:
    struct Hashes {
        std::optional<std::uint64_t> energies, state;
    };

    const HashTrace* expected_;
    std::map<std::int64_t, Hashes> steps_;
    std::int64_t agreed_, reached_;
    std::optional<Bracket> difference_;
    std::optional<Energies> energies_;
    std::optional<Snapshot> state_;
};

struct AtomDifference {
    std::int64_t step = 0;
    int atom = 0;  ///< Counted from 1: the one whose force differs most, or else the lowest that differs.
    int count = 0;
    Position position;
};

/// Nothing if only the boxes differ.
std::optional<AtomDifference> differingAtoms(const Snapshot& expected, const Snapshot& found);

/// The name of the first term that is further than `tolerance` times the largest of itself, the mesh's energy
/// and 1 kJ/mol from the expected; empty if none is.
std::string differingTerm(const Energies& expected, const Energies& found, double tolerance = 0);

/// The first step of a run whose mesh is split, against that of one rank.
struct RoundingCheck {
    AtomDifference worst;
    double forceError = 0, forceTolerance = 0;  ///< On any one atom, in kJ/mol/nm.
    std::string term;                           ///< An energy that is beyond rounding.

    /// Forces are summed in whole multiples of `forceQuantum`.
    RoundingCheck(const HashTrace& oneRank, const HashTrace& split, double forceQuantum);

    [[nodiscard]] bool passes() const { return forceError <= forceTolerance && term.empty(); }
};

}  // namespace lockstep::compare
