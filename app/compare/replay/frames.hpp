#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "app/io/trajectory_reader.hpp"
#include "app/setup/input.hpp"
#include "kernels/model/snapshot.hpp"

namespace lockstep::compare {

/// Two successive states of a trajectory.
struct Interval {
    Snapshot start, end;
    /// If not, the box has changed in a way that the input's barostat cannot change it.
    bool boxFollows = true;
    double largestCoordinate = 0;  ///< In the file, in nm. It sets the size of the rounding errors.

    [[nodiscard]] std::int64_t steps() const { return end.step - start.step; }
};

/// The factors along x, y and z that give `from` the diagonal of `to`.
Double3 stretchBetween(const Box& from, const Box& to);

/// Reads the intervals between those frames of a trajectory that have both positions and velocities. A file
/// that is damaged, or that cannot be a run of the input, throws `ExitCode::BadInput`.
class IntervalReader {
public:
    /// `input` must outlive this.
    IntervalReader(const std::filesystem::path& path, const Input& input);

    /// Nothing after the last one.
    std::optional<Interval> next();

private:
    std::optional<TrajectoryFrame> nextFullFrame();
    void requireToMatchInput(const TrajectoryFrame& frame) const;

    const Input& input_;
    std::ifstream stream_;
    TrajectoryReader reader_;
    std::optional<TrajectoryFrame> last_;
    bool hasGivenOne_ = false;
};

/// How much of a trajectory can be checked.
struct IntervalCount {
    std::int64_t intervals = 0, firstStep = 0, lastStep = 0;
    std::string
        problem;  ///< Why `IntervalReader` refuses what follows those intervals; empty if nothing does.
};

/// Reads through the whole file, so that a bad one is known before any time is spent on it.
IntervalCount countIntervals(const std::filesystem::path& path, const Input& input);

}  // namespace lockstep::compare
