#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "app/step/simulation.hpp"

namespace lockstep::compare {

/// Where a run first differs from another: later than step `after`, and no later than step `last`.
struct StepRange {
    std::int64_t after = 0, last = 0;

    [[nodiscard]] bool isExact() const { return after + 1 == last; }
};

/// The hashes of what a run reports, step by step: energies wherever it computes them, and its state and
/// forces wherever it is sampled. Two traces are compared only in the hashes that both have.
class HashTrace {
public:
    /// `expected` is the trace of a finished run from `firstStep`, or null. It must outlive all calls to
    /// `add` and `markFailed`.
    explicit HashTrace(std::int64_t firstStep = 0, const HashTrace* expected = nullptr)
        : expected_(expected), agreed_(firstStep - 1), reached_(firstStep - 1) {}

    void add(const StepReport& report);
    /// Records that the run failed. Unless it differs already, it then differs at the next expected step.
    void markFailed();

    [[nodiscard]] const std::optional<StepRange>& difference() const { return difference_; }
    // The first energies and the first state that differ. Without an expected trace, the run's first.
    [[nodiscard]] const std::optional<Energies>& energies() const { return energies_; }
    [[nodiscard]] const std::optional<Snapshot>& state() const { return state_; }

private:
    struct Hashes {
        std::optional<std::uint64_t> energies, state;
    };

    const HashTrace* expected_;
    std::map<std::int64_t, Hashes> steps_;
    std::int64_t agreed_, reached_;
    std::optional<StepRange> difference_;
    std::optional<Energies> energies_;
    std::optional<Snapshot> state_;
};

/// The atoms that differ between two states of the same step.
struct AtomDifference {
    std::int64_t step = 0;
    int atom = 0;   ///< Counted from 1: the one whose force differs most, or else the lowest that differs.
    int count = 0;  ///< Of the atoms that differ.
    Position position;  ///< Of `atom`.
};

/// Nothing if only the boxes differ.
std::optional<AtomDifference> differingAtoms(const Snapshot& expected, const Snapshot& found);

/// The name of the first energy term that differs; empty if none does.
std::string differingTerm(const Energies& expected, const Energies& found);

}  // namespace lockstep::compare
