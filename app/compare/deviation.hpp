// How far apart two trajectories are, and whether rounding explains it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "app/io/trajectory_reader.hpp"
#include "app/report/verdict.hpp"

namespace lockstep::compare {

/// The difference between two frames of the same step.
struct FrameGap {
    bool hasPositions = false;
    double rms = 0, largest = 0;  ///< Of the distances to the nearest image, in nm.
    double resolution = 0;        ///< The largest distance that rounding in the files can cause, in nm.
    /// "positions", "velocities", "forces" or "box": the first to differ beyond rounding, or null.
    const char* differsIn = nullptr;
    std::optional<int> atom;  ///< The atom that differs most in that quantity, counted from 1.
    /// The RMS difference in velocities, forces and box, over their RMS size. 0 for what a frame lacks.
    std::array<double, 3> others{};

    /// Nothing if the frames hold no array in common. They must have the same atoms.
    static std::optional<FrameGap> between(const TrajectoryFrame& a, const TrajectoryFrame& b);
};

/// How far trajectory B, and the control, are from trajectory A at one step.
struct Deviation {
    std::int64_t step = 0;
    double time = 0;
    FrameGap gap;                     ///< From A to B.
    std::optional<FrameGap> control;  ///< From A to the control, which is a repeat of run A.
    bool isRounded = false;           ///< The files are compressed, or differ in precision.
};

/// Streams the files to their ends, and compares the frames whose steps match. `control` may be null. Throws
/// `ExitCode::BadInput` if their atoms differ in number, or nothing matches.
std::vector<Deviation> measureDeviations(TrajectoryReader& a, TrajectoryReader& b, TrajectoryReader* control);

struct TrajectoryVerdict {
    Verdict verdict = Verdict::Pass;
    std::string reason;
    const Deviation* firstDifference = nullptr;  ///< Null if the files are identical.
};

/// Decides whether the deviations come from rounding or from a fault. docs/compare.md gives the rules.
TrajectoryVerdict judge(const std::vector<Deviation>& deviations);

}  // namespace lockstep::compare
