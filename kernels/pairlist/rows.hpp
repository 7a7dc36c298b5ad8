// The CPU's pair list as kernels see it.
//
// A group has a row of the other groups near it. Each pair is in the rows of both its groups, on one rank, so
// a row's forces need no atomics.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/core/box.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/core/nearest_image.hpp"
#include "kernels/pairlist/exclusions.hpp"

namespace lockstep {

/// A row's entries are its solvent partners, then its solute partners.
struct alignas(8) RowLength {
    int solvent = 0;
    int total = 0;
};

/// How the nearest image of a partner atom is found.
enum class PbcMode {
    Rectangular,  ///< Once, from the row's anchor.
    Triclinic,    ///< Likewise.
    PerPair       ///< From each atom of the row: slower, but right in any box that the cut-off fits.
};

/// The entries that rows have room for. The solute's groups are wider, and so have more partners.
struct RowCapacity {
    int solvent = 0;
    int solute = 0;
};

struct Rows {
    std::uint32_t* entries = nullptr;
    RowLength* lengths = nullptr;
    int count = 0;
    int firstSolute = 0, endOfSolute = 0;
    RowCapacity capacity;
    PbcMode pbcMode = PbcMode::PerPair;

    [[nodiscard]] LOCKSTEP_HD int capacityAt(int place) const {
        return place >= firstSolute && place < endOfSolute ? capacity.solute : capacity.solvent;
    }
    /// At `count`, this is the room that all rows take.
    [[nodiscard]] LOCKSTEP_HD std::ptrdiff_t offsetOf(int place) const {
        const std::ptrdiff_t solutes =
            place < firstSolute ? 0 : (place < endOfSolute ? place : endOfSolute) - firstSolute;
        return (place - solutes) * capacity.solvent + solutes * capacity.solute;
    }
    [[nodiscard]] LOCKSTEP_HD std::uint32_t* row(int place) const { return entries + offsetOf(place); }
};

/// An entry holds the partner's place under a mask of the excluded atom pairs.
LOCKSTEP_HD constexpr unsigned placeBits(int groupSize) {
    return 32 - square(soluteMembers(groupSize));
}

LOCKSTEP_HD constexpr std::uint32_t placeMask(int groupSize) {
    return (1U << placeBits(groupSize)) - 1;
}

LOCKSTEP_HD int placeInEntry(std::uint32_t entry, int groupSize) {
    return static_cast<int>(entry & placeMask(groupSize));
}

/// A free function, so that a `PositionPack` can overload it.
template <bool Rectangular>
LOCKSTEP_HD Float3 between(const Metric& metric, Position from, Position to) {
    return metric.between<Rectangular>(from, to);
}

/// The atoms of a row's own group, ready to measure from. A partner is a `Position`, or a pack of them.
template <int GroupSize, PbcMode Mode>
class RowFrame {
public:
    static constexpr int kSize = GroupSize;
    static constexpr PbcMode kPbcMode = Mode;

    LOCKSTEP_HD RowFrame(const Metric& metric, const NearestImage& nearestImage, const Position* group)
        : metric_(metric), nearestImage_(nearestImage) {
        LOCKSTEP_UNROLL
        for (int member = 0; member < kSize; ++member) {
            positions_[member] = group[member];
            offsets_[member] = metric.between<kRectangular>(positions_[0], positions_[member]);
        }
    }

    [[nodiscard]] LOCKSTEP_HD float charge(int member) const { return positions_[member].charge; }

    /// The vectors from `partner` to each atom of the group.
    template <class Partner, class Real = decltype(Partner::charge)>
    [[nodiscard]] LOCKSTEP_HD std::array<Vec3<Real>, kSize> separationsFrom(Partner partner) const {
        std::array<Vec3<Real>, kSize> separations;
        LOCKSTEP_UNROLL
        for (int member = 0; member < kSize; ++member) {
            if constexpr (Mode == PbcMode::PerPair) {
                separations[member] = nearestImage_.of(between<false>(metric_, partner, positions_[member]));
            } else {
                separations[member] = member == 0 ? between<kRectangular>(metric_, partner, positions_[0])
                                                  : separations[0] + offsets_[member].template as<Real>();
            }
        }
        return separations;
    }

    /// Whether any atom of the group at `partner` is within the radius. This alone decides what a list holds.
    template <class Group>
    [[nodiscard]] LOCKSTEP_HD auto isNear(const Group& partner, float radiusSquared) const {
        decltype(partner[0].charge) closest = radiusSquared;
        LOCKSTEP_UNROLL
        for (int other = 0; other < kSize; ++other) {
            const auto separations = separationsFrom(partner[other]);
            LOCKSTEP_UNROLL
            for (int member = 0; member < kSize; ++member) {
                closest = lesser(squaredLength(separations[member]), closest);
            }
        }
        return closest < radiusSquared;
    }

private:
    static constexpr bool kRectangular = Mode == PbcMode::Rectangular;

    const Metric& metric_;
    const NearestImage& nearestImage_;
    std::array<Position, kSize> positions_;
    std::array<Float3, kSize> offsets_;
};

/// `Frame` without the short cut for rectangular boxes, which changes no bit. The CPU's kernels and those of
/// energy steps would gain little from it, and take twice as long to compile.
template <class Frame>
using GeneralFrame =
    RowFrame<Frame::kSize, Frame::kPbcMode == PbcMode::PerPair ? PbcMode::PerPair : PbcMode::Triclinic>;

/// Calls `body.operator()<Frame>()` with the `RowFrame` for this group size and `PbcMode`.
template <class Body>
void withRowFrame(int groupSize, PbcMode pbcMode, const Body& body) {
    dispatch<1, 3, 4>(groupSize, [&](auto size) {
        dispatch<PbcMode::Rectangular, PbcMode::Triclinic, PbcMode::PerPair>(pbcMode, [&](auto mode) {
            body.template operator()<RowFrame<decltype(size)::value, mode.value>>();
        });
    });
}

}  // namespace lockstep
