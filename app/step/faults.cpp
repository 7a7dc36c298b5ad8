#include "app/step/faults.hpp"

#include <fmt/format.h>

#include <array>

#include "comm/ranks/communicator.hpp"

namespace lockstep {
namespace {

constexpr const char* kSumsOutOfRange =
    "an energy or the virial is beyond the range of the sums, or not a number. Atoms probably overlap: "
    "minimise the system.";

CollectiveError failureAt(std::int64_t step, std::string_view problem) {
    return {ExitCode::RunFailed, fmt::format("step {}: {}", step, problem)};
}

}  // namespace

void requireInRange(const EnergySums& sums, std::int64_t step) {
    if (!sums.energiesAreInRange()) {
        throw failureAt(step, kSumsOutOfRange);
    }
}

void requireSound(const PressureState& state, double cutoff) {
    switch (state.failure) {
        case BarostatFailure::None:
            return;
        case BarostatFailure::VirialRange:
            throw failureAt(state.failedStep, kSumsOutOfRange);
        case BarostatFailure::Unstable:
            throw failureAt(
                state.failedStep,
                "the barostat is unstable; equilibrate at constant volume first, or lengthen tau-p");
        case BarostatFailure::BoxTooSmall:
            throw failureAt(
                state.failedStep,
                fmt::format(
                    "the box has shrunk until it allows a cut-off of only {:.3f} nm, and the input's is "
                    "{:g} nm; use a larger system or a shorter cut-off",
                    state.barostat.box().longestCutoff(), cutoff));
    }
}

Error errorFrom(const FaultRecord& fault, std::int64_t step, int atom) {
    const std::int64_t faultStep = step - (static_cast<std::uint32_t>(step) - fault.step());
    if (fault.kind() == FaultKind::EmptyCylinder) {
        return {ExitCode::RunFailed,
                fmt::format(
                    "step {}: the cylinder of a pull coordinate holds no atom of its first group. That group "
                    "must span the plane across the pull vector.",
                    faultStep)};
    }
    constexpr std::array kWhat{"the force on atom {} is beyond the range of the sums, or not a number",
                               "the charge at a mesh point is beyond the range of the sums",
                               "the constraints on atom {} have no solution",
                               "atom {} crossed much of the box in one step",
                               "the bonds around atom {} are stretched far beyond their length"};
    return {
        ExitCode::RunFailed,
        fmt::format("step {}: {}. The system is unstable: minimise it, or shorten the time step.", faultStep,
                    fmt::format(fmt::runtime(kWhat[static_cast<int>(fault.kind())]), atom + 1))};
}

}  // namespace lockstep
