#include "app/compare/deviation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "app/cli/flag_reader.hpp"

namespace lockstep::compare {
namespace {

using Vectors = std::vector<Double3>;

/// The minimum image of `offset`. `box` is lower triangular, as in GROMACS. A zero edge is not periodic.
Double3 nearestImage(Double3 offset, const std::array<Double3, 3>& box) {
    constexpr double kShortestEdge = 1e-6;
    for (const int axis : {2, 1, 0}) {
        if (box[axis][axis] > kShortestEdge) {
            offset -= box[axis] * std::round(offset[axis] / box[axis][axis]);
        }
    }
    // In a skewed box, a long offset may have a nearer image in a neighbouring cell.
    Double3 nearest = offset;
    const bool isLong = 2 * length(offset) > std::min({box[0].x, box[1].y, box[2].z});
    for (int cell = 0; isLong && cell < 27; ++cell) {
        const Double3 shift = Int3{cell % 3 - 1, cell / 3 % 3 - 1, cell / 9 - 1}.as<double>();
        const Double3 image = offset + box[0] * shift.x + box[1] * shift.y + box[2] * shift.z;
        nearest = squaredLength(image) < squaredLength(nearest) ? image : nearest;
    }
    return nearest;
}

/// The index of the vectors that differ most, by more than `relative` of their length.
std::optional<int> mostDifferent(std::span<const Double3> a, std::span<const Double3> b, double relative) {
    std::optional<int> worst;
    double largest = 0;
    for (std::size_t index = 0; index < std::min(a.size(), b.size()); ++index) {
        if (const double gap = length(b[index] - a[index]);
            gap > std::max(largest, relative * length(a[index]))) {
            largest = gap;
            worst = index;
        }
    }
    return worst;
}

double relativeRms(std::span<const Double3> a, std::span<const Double3> b) {
    double differences = 0;
    double sizes = 0;
    for (std::size_t index = 0; index < std::min(a.size(), b.size()); ++index) {
        differences += squaredLength(b[index] - a[index]);
        sizes += std::max(squaredLength(a[index]), squaredLength(b[index]));
    }
    return sizes > 0 ? std::sqrt(differences / sizes) : 0;
}

bool haveOneEncoding(const TrajectoryFrame& a, const TrajectoryFrame& b) {
    return a.bytesPerReal == b.bytesPerReal && a.gridSpacing == b.gridSpacing;
}

void comparePositions(const TrajectoryFrame& a, const TrajectoryFrame& b, FrameGap& gap) {
    const double epsilon = std::min(a.bytesPerReal, b.bytesPerReal) == 4 ? FLT_EPSILON : DBL_EPSILON;
    gap.resolution = std::sqrt(0.75) * (a.gridSpacing + b.gridSpacing) +
                     2 * epsilon * std::max(1.0, length(a.box[0] + a.box[1] + a.box[2]));
    double squares = 0;
    double worst = 0;
    for (int atom = 0; atom < a.atoms; ++atom) {
        const Double3 offset = b.positions[atom] - a.positions[atom];
        const Double3 image = nearestImage(offset, a.box);
        const double distance = length(image);
        squares += distance * distance;
        gap.largest = std::max(gap.largest, distance);
        // Equal positions are stored as equal numbers, unless the files encode or wrap them differently.
        const double allowed = haveOneEncoding(a, b) && image == offset ? 0 : gap.resolution;
        if (distance > std::max(worst, allowed)) {
            worst = distance;
            gap.differsIn = "positions";
            gap.atom = atom + 1;
        }
    }
    gap.rms = std::sqrt(squares / static_cast<double>(a.atoms));
}

void requireSameAtoms(const TrajectoryReader& first, const TrajectoryFrame& a, const TrajectoryReader& second,
                      const TrajectoryFrame& b) {
    if (a.atoms != b.atoms) {
        refuse(fmt::format("{} has {} atoms, but {} has {}", first.name(), a.atoms, second.name(), b.atoms));
    }
}

/// Reads one file, and pairs its frames by step with those of a reference file.
class FrameMatcher {
public:
    explicit FrameMatcher(TrajectoryReader& reader) : reader_(reader), frame_(reader.next()) {}

    /// Compares the reference's `frame` with this file's frame of the same step, if there is one. Each frame
    /// is used once, so a step that both files hold twice gives two pairs.
    std::optional<FrameGap> gapFrom(const TrajectoryReader& reference, const TrajectoryFrame& frame,
                                    bool& isRounded) {
        while (frame_ && frame_->step < frame.step) {
            frame_ = reader_.next();
        }
        if (frame_) {
            requireSameAtoms(reference, frame, reader_, *frame_);
        }
        if (!frame_ || frame_->step != frame.step) {
            return std::nullopt;
        }
        isRounded = isRounded || frame.gridSpacing > 0 || !haveOneEncoding(frame, *frame_);
        const std::optional<FrameGap> gap = FrameGap::between(frame, *frame_);
        frame_ = reader_.next();
        return gap;
    }

    /// Reads the rest of the file, so that a damaged frame is reported.
    void finish(const TrajectoryReader& reference, bool hasMatched) {
        while (frame_) {
            frame_ = reader_.next();
        }
        if (!hasMatched) {
            refuse(fmt::format(
                "{} and {} have no frames in common: there is no step at which both hold positions, "
                "velocities or forces",
                reference.name(), reader_.name()));
        }
    }

private:
    TrajectoryReader& reader_;
    std::optional<TrajectoryFrame> frame_;
};

/// A deviation this many times larger than the control's counts as a fault.
constexpr double kFaultFactor = 10;

/// Describes the first frame whose velocities, forces or box deviate far more than the control's. The
/// positions can look right despite such a fault.
std::optional<std::string> faultBesidePositions(const std::vector<Deviation>& deviations) {
    constexpr std::array kNames{"velocities", "forces", "box"};
    std::array chaos{1e-3, 1e-3, 1e-3};  // Other kernels or another mesh can cause this much.
    for (const Deviation& at : deviations) {
        for (std::size_t index = 0; at.control && index < chaos.size(); ++index) {
            chaos[index] = std::max(chaos[index], at.control->others[index]);
            if (at.gap.others[index] > kFaultFactor * chaos[index]) {
                return fmt::format(
                    "at step {} the relative deviation of the {} is {:.2g}, against the control's {:.2g}: a "
                    "fault, not rounding chaos",
                    at.step, kNames[index], at.gap.others[index], at.control->others[index]);
            }
        }
    }
    return std::nullopt;
}

/// The dynamics amplify every difference at the same rate, so a fault shows as a deviation that stays larger
/// than the control's. That holds only until the control's deviation nears the distance between atoms.
void judgeByControl(const std::vector<Deviation>& deviations, TrajectoryVerdict& result) {
    constexpr double kSaturation = 0.1;  // nm
    double chaos = 0;
    const Deviation* lastConclusive = nullptr;
    for (const Deviation& at : deviations) {
        if (!at.gap.hasPositions || !at.control || !at.control->hasPositions) {
            continue;
        }
        chaos = std::max(chaos, at.control->rms);
        // Rounding to a file's resolution moves a typical atom by a quarter of that resolution.
        const double limit = kFaultFactor * std::max(chaos, at.gap.resolution / 4);
        if (at.gap.rms > limit) {
            result.verdict = Verdict::Fail;
            result.reason = fmt::format(
                "at step {} the deviation is {:.2g} nm, against the control's {:.2g}: a fault, not rounding "
                "chaos",
                at.step, at.gap.rms, at.control->rms);
            return;
        }
        if (limit < kSaturation && at.step >= result.firstDifference->step) {
            lastConclusive = &at;
        }
    }
    if (const std::optional<std::string> fault = faultBesidePositions(deviations)) {
        result.verdict = Verdict::Fail;
        result.reason = *fault;
        return;
    }
    result.verdict = lastConclusive != nullptr ? Verdict::Pass : Verdict::Unavailable;
    result.reason =
        lastConclusive != nullptr
            ? fmt::format(
                  "the deviation grows like the control's, as rounding chaos does; the frames up to step {} "
                  "bear on this",
                  lastConclusive->step)
            : "the files share no positions from before chaos has parted the control too; write frames more "
              "often";
}

}  // namespace

std::optional<FrameGap> FrameGap::between(const TrajectoryFrame& a, const TrajectoryFrame& b) {
    const auto bothHave = [&](Vectors TrajectoryFrame::* array) {
        return !(a.*array).empty() && !(b.*array).empty();
    };
    FrameGap gap{bothHave(&TrajectoryFrame::positions)};
    if (gap.hasPositions) {
        comparePositions(a, b, gap);
    } else if (!bothHave(&TrajectoryFrame::velocities) && !bothHave(&TrajectoryFrame::forces)) {
        return std::nullopt;
    }
    const double relative = a.bytesPerReal == b.bytesPerReal ? 0 : FLT_EPSILON;
    for (const auto& [name, array] :
         {std::pair("velocities", &TrajectoryFrame::velocities), {"forces", &TrajectoryFrame::forces}}) {
        if (const std::optional<int> index = mostDifferent(a.*array, b.*array, relative);
            index && gap.differsIn == nullptr) {
            gap.differsIn = name;
            gap.atom = *index + 1;
        }
    }
    if (gap.differsIn == nullptr && mostDifferent(a.box, b.box, relative)) {
        gap.differsIn = "box";
    }
    gap.others = {relativeRms(a.velocities, b.velocities), relativeRms(a.forces, b.forces),
                  relativeRms(a.box, b.box)};
    return gap;
}

std::vector<Deviation> measureDeviations(TrajectoryReader& a, TrajectoryReader& b,
                                         TrajectoryReader* control) {
    FrameMatcher other(b);
    std::optional<FrameMatcher> repeat =
        control != nullptr ? std::make_optional<FrameMatcher>(*control) : std::nullopt;
    std::vector<Deviation> deviations;
    while (const std::optional<TrajectoryFrame> frame = a.next()) {
        Deviation deviation{frame->step, frame->time};
        if (const std::optional<FrameGap> gap = other.gapFrom(a, *frame, deviation.isRounded)) {
            deviation.gap = *gap;
            deviation.control = repeat ? repeat->gapFrom(a, *frame, deviation.isRounded) : std::nullopt;
            deviations.push_back(deviation);
        }
    }
    other.finish(a, !deviations.empty());
    if (repeat) {
        repeat->finish(
            a, std::ranges::any_of(deviations, [](const Deviation& at) { return at.control.has_value(); }));
    }
    return deviations;
}

TrajectoryVerdict judge(const std::vector<Deviation>& deviations) {
    const auto any = [&](const auto& condition) { return std::ranges::any_of(deviations, condition); };
    const bool isRounded = any(&Deviation::isRounded);
    const auto first = std::ranges::find_if(deviations, [](const Deviation& at) { return at.gap.differsIn; });
    if (first == deviations.end()) {
        return {Verdict::Pass, fmt::format("the {} frame(s) in common are identical{}", deviations.size(),
                                           isRounded ? ", to the precision of the files" : "")};
    }
    TrajectoryVerdict result{
        Verdict::Fail,
        fmt::format("the files first differ at step {}, in the {}", first->step, first->gap.differsIn),
        &*first};
    if (first->gap.atom) {
        result.reason += fmt::format(", most in atom {}", *first->gap.atom);
    }
    // In compressed files, a small deviation may round to zero in the control and to one grid point in B.
    const bool controlRepeats = !any([](const Deviation& at) { return at.control && at.control->differsIn; });
    const bool exceedsRounding =
        !isRounded || any([](const Deviation& at) { return at.gap.largest > at.gap.resolution; });
    if (!any([](const Deviation& at) { return at.control.has_value(); })) {
        result.reason += "; -control, with a repeat of the first run, tells rounding chaos from a fault";
    } else if (controlRepeats && exceedsRounding) {
        result.reason += "; the control is identical to the first run, so this is not chaos between repeats";
    } else {
        judgeByControl(deviations, result);
    }
    return result;
}

}  // namespace lockstep::compare
