#include "app/step/faults.hpp"

#include <fmt/format.h>

#include <array>

namespace lockstep {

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
