#include "app/compare/replay/frames.hpp"

#include <fmt/format.h>

#include <cfloat>

#include "app/cli/flag_reader.hpp"

namespace lockstep::compare {
namespace {

/// Boxes that differ by less than this share of their size differ by rounding.
constexpr double kBoxRounding = 2e-6;

std::ifstream openFrames(const std::filesystem::path& path) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
        refuse(fmt::format("cannot read {}: {}", path.string(),
                           error ? error.message() : "it is not a regular file"));
    }
    return std::ifstream(path, std::ios::binary);
}

Box boxOf(const TrajectoryFrame& frame) {
    const auto& [a, b, c] = frame.box;
    return {{a.x, b.x, b.y, c.x, c.y, c.z}};
}

/// Whether two boxes repeat space alike. GROMACS may add one box vector to another to limit the skew.
bool isSameLattice(const Box& box, const Box& other) {
    const Triangle<double> inverse = box.vectors.inverse();
    return std::abs(other.volume() / box.volume() - 1) < 3 * kBoxRounding &&
           std::ranges::all_of(
               other.rows(),
               [&](Double3 row) {
                   const Double3 cells = inverse.rowTimes(row);
                   const Double3 whole{std::round(cells.x), std::round(cells.y), std::round(cells.z)};
                   return length(box.vectors.rowTimes(cells - whole)) < kBoxRounding * length(row);
               });
}

Snapshot snapshotOf(const TrajectoryFrame& frame, const Box& box) {
    Snapshot snapshot{.step = frame.step, .box = box};
    for (std::size_t atom = 0; atom < frame.positions.size(); ++atom) {
        snapshot.positions.push_back(box.toPosition(frame.positions[atom], 0));
        snapshot.velocities.push_back(frame.velocities[atom].as<float>());
    }
    return snapshot;
}

Interval intervalBetween(const TrajectoryFrame& first, const TrajectoryFrame& second) {
    const Box before = boxOf(first);
    const Box after = boxOf(second);
    const Box stretched = before.scaled(stretchBetween(before, after));
    Interval interval{snapshotOf(first, before), snapshotOf(second, stretched),
                      isSameLattice(stretched, after),
                      std::max({before.vectors.xx, before.vectors.yy, before.vectors.zz})};
    // Atoms may lie outside the box. The cap keeps one that has flown off from excusing all the others.
    const double most = 2 * interval.largestCoordinate;
    for (const Double3& point : first.positions) {
        const double farthest = std::max({std::abs(point.x), std::abs(point.y), std::abs(point.z)});
        interval.largestCoordinate = std::clamp(farthest, interval.largestCoordinate, most);
    }
    return interval;
}

}  // namespace

Double3 stretchBetween(const Box& from, const Box& to) {
    return {to.vectors.xx / from.vectors.xx, to.vectors.yy / from.vectors.yy,
            to.vectors.zz / from.vectors.zz};
}

IntervalReader::IntervalReader(const std::filesystem::path& path, const Input& input)
    : input_(input), stream_(openFrames(path)), reader_(stream_, path.string()) {
    last_ = nextFullFrame();
}

std::optional<Interval> IntervalReader::next() {
    std::optional<TrajectoryFrame> frame = nextFullFrame();
    if (!frame && !hasGivenOne_) {
        refuse(fmt::format(
            "{} has {} frame with both positions and velocities, and the check needs two. Write a "
            ".trr file with nstxout = nstvout = 20",
            reader_.name(), last_ ? "only one" : "no"));
    }
    if (!frame) {
        return std::nullopt;
    }
    hasGivenOne_ = true;
    Interval interval = intervalBetween(*last_, *frame);
    last_ = std::move(frame);
    return interval;
}

std::optional<TrajectoryFrame> IntervalReader::nextFullFrame() {
    while (std::optional<TrajectoryFrame> frame = reader_.next()) {
        // The file keeps 32 bits of the step.
        const std::int64_t first = input_.system.dynamics.firstStep;
        frame->step = first + static_cast<std::uint32_t>(frame->step - first);
        if (frame->atoms != input_.system.atoms()) {
            refuse(fmt::format("{} is no run of {}: it has {} atoms, and the input has {}", reader_.name(),
                               input_.name, frame->atoms, input_.system.atoms()));
        }
        // A run that is continued from a checkpoint may write a frame twice.
        if (frame->positions.empty() || frame->velocities.empty() || (last_ && frame->step == last_->step)) {
            continue;
        }
        if (last_ && frame->step < last_->step) {
            refuse(fmt::format("{} is not one run: step {} follows step {}", reader_.name(), frame->step,
                               last_->step));
        }
        requireToMatchInput(*frame);
        return frame;
    }
    return std::nullopt;
}

void IntervalReader::requireToMatchInput(const TrajectoryFrame& frame) const {
    const System& system = input_.system;
    const auto require = [&](bool condition, const std::string& problem) {
        if (!condition) {
            refuse(fmt::format("{} is no run of {}: {}", reader_.name(), input_.name, problem));
        }
    };
    const double time = system.dynamics.timeAt(frame.step);
    require(std::abs(frame.time - time) < system.dynamics.timeStep / 2 + 2 * FLT_EPSILON * std::abs(time),
            fmt::format("its step {} is at {:g} ps, and the input's is at {:g} ps",
                        static_cast<std::uint32_t>(frame.step), frame.time, time));
    const Box box = boxOf(frame);
    const Double3 stretch = stretchBetween(system.box, box);
    const std::string size = fmt::format("its box at step {} is {:g} x {:g} x {:g} nm", frame.step,
                                         box.vectors.xx, box.vectors.yy, box.vectors.zz);
    if (system.dynamics.intervals.barostat == 0) {
        require(isSameLattice(system.box, box), size + ", which is not the input's fixed box");
        return;
    }
    constexpr double kMostStretch = 4;
    require(std::min({stretch.x, stretch.y, stretch.z}) > 1 / kMostStretch &&
                std::max({stretch.x, stretch.y, stretch.z}) < kMostStretch,
            size + ", which is far from the input's");
    require(box.longestCutoff() >= system.interactions.cutoff, size + ", which is too small for the cut-off");
}

IntervalCount countIntervals(const std::filesystem::path& path, const Input& input) {
    IntervalCount count;
    try {
        IntervalReader reader(path, input);
        while (const std::optional<Interval> interval = reader.next()) {
            count.firstStep = count.intervals++ == 0 ? interval->start.step : count.firstStep;
            count.lastStep = interval->end.step;
        }
    } catch (const Error& error) {
        count.problem = error.what();
    }
    return count;
}

}  // namespace lockstep::compare
