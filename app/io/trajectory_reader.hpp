// Reads .trr and .xtc trajectories, Lockstep's or GROMACS's, a frame at a time.
#pragma once

#include <array>
#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/vec3.hpp"

namespace lockstep {

/// One frame. An array that the frame lacks is empty.
struct TrajectoryFrame {
    std::int64_t step = 0;
    double time = 0;
    std::int64_t atoms = 0;
    std::array<Double3, 3> box{};  ///< Its vectors; zero if there is none.
    std::vector<Double3> positions, velocities, forces;
    int bytesPerReal = 4;
    double gridSpacing = 0;  ///< Compressed positions are whole multiples of this many nm; 0 for others.
};

class TrajectoryReader {
public:
    /// `stream` must be able to seek, and outlive this. `name` is for messages.
    TrajectoryReader(std::istream& stream, std::string name);

    /// Reads the next frame, or returns nothing at the end. The format is detected from the contents. A
    /// damaged or truncated frame throws `ExitCode::BadInput` before it can cause an oversized allocation.
    std::optional<TrajectoryFrame> next();

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::int64_t framesRead() const { return frames_; }

private:
    TrajectoryFrame readTrr();
    TrajectoryFrame readXtc(bool hasLongSize);

    std::string bytes(std::int64_t count);
    std::int32_t int32();
    double real(int width);
    std::vector<Double3> vectors(std::int64_t count, int width);
    [[nodiscard]] double realAt(const char* first, int width) const;
    void require(bool condition, const char* problem) const;

    std::istream& stream_;
    std::string name_;
    std::int64_t size_ = 0, offset_ = 0, frameStart_ = 0, frames_ = 0;
};

}  // namespace lockstep
