// The search that fills the outer list.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/atoms/cell_grid.hpp"
#include "kernels/device/stream.hpp"
#include "kernels/pairlist/exclusions.hpp"
#include "kernels/pairlist/rows.hpp"

namespace lockstep {

/// A group's anchor and the distance from it to the farthest member.
struct alignas(16) Sphere {
    std::uint32_t x, y, z;
    float reach;

    [[nodiscard]] LOCKSTEP_HD Position centre() const { return {x, y, z}; }
};

/// Maxima over all groups.
struct SearchExtremes {
    static constexpr float kStepsPerNm = 1024;

    std::array<std::uint64_t, 2> reachSteps{};  ///< Of the solute and of the solvent, rounded up.
    std::uint64_t longestRow = 0;
};

/// One item a group.
struct BoundGroups {
    AtomView atoms;
    StepContext context;
    float allowedReach;
    Sphere* spheres;
    SearchExtremes* extremes;

    LOCKSTEP_HD void operator()(int place) const {
        const int anchor = place * atoms.layout.groupSize;
        const Position centre = atoms.positions[anchor];
        float reach = 0;
        for (int slot = anchor + 1; slot < anchor + atoms.layout.groupSize; ++slot) {
            reach = std::fmax(reach, length(atoms.metric.between(centre, atoms.positions[slot])));
        }
        if (reach > allowedReach) {
            context.report(FaultKind::GroupTorn, anchor);
        }
        spheres[place] = {centre.x, centre.y, centre.z, reach};
        raiseAtomically(extremes->reachSteps[place >= atoms.layout.soluteGroups ? 1 : 0],
                        static_cast<std::uint64_t>(std::ceil(reach * SearchExtremes::kStepsPerNm)));
    }
};

/// One item a cell, and one more for the end.
struct FindCellStarts {
    Layout layout;
    CellGrid grid;
    const Sphere* spheres;
    int* cellStarts;

    LOCKSTEP_HD void operator()(int cell) const {
        cellStarts[cell] = firstAtLeast(cell, layout.groups, [this](int place) {
            return grid.cellOf(place >= layout.soluteGroups, spheres[place].centre());
        });
    }
};

struct SearchInputs {
    AtomView atoms;
    CellGrid grid;
    float radius;
    Float3 heights;
    const Sphere* spheres;
    const int* cellStarts;
    const int* exclusionStarts;  ///< By shape, into `exclusions`.
    const ExcludedGroup* exclusions;
    SearchExtremes* extremes;
    Rows rows;
};

/// One item a row. A row that outgrows its capacity is counted in full but stored in part.
template <class Frame>
struct SearchRow : SearchInputs {
    LOCKSTEP_HD void operator()(int place) const {
        const Frame frame(atoms.metric, atoms.positions + place * Frame::kSize);
        RowLength length;
        length.solvent =
            atoms.layout.soluteGroups < atoms.layout.groups ? addPartners(place, frame, true, 0) : 0;
        length.total =
            atoms.layout.soluteGroups > 0 ? addPartners(place, frame, false, length.solvent) : length.solvent;
        rows.lengths[place] = length;
        raiseAtomically(extremes->longestRow, length.total);
    }

private:
    /// Covers rounding, so that spheres and cells never hide a pair that `Frame::isNear` would take.
    static constexpr float kSlack = 1e-3F;

    /// A run of cells along one axis, which may wrap around the box but holds no cell twice.
    struct Run {
        int first, count;
    };

    LOCKSTEP_HD static Run cellsAround(std::uint32_t centre, float boxFraction, int cells) {
        if (2 * boxFraction * static_cast<float>(cells) >= static_cast<float>(cells - 2)) {
            return {0, cells};
        }
        const auto ticks = static_cast<std::uint32_t>(boxFraction * static_cast<float>(kTicksPerBox));
        const int first = sliceOf(centre - ticks, cells);
        return {first, wrapIndex(sliceOf(centre + ticks, cells) - first, cells) + 1};
    }

    LOCKSTEP_HD int addPartners(int place, const Frame& frame, bool solvent, int count) const {
        const Sphere own = spheres[place];
        const float range =
            radius + own.reach + kSlack +
            static_cast<float>(extremes->reachSteps[solvent ? 1 : 0]) / SearchExtremes::kStepsPerNm;
        const Int3 cells = grid.cells;
        const Run xs = cellsAround(own.x, range / heights.x, cells.x);
        const Run ys = cellsAround(own.y, range / heights.y, cells.y);
        const Run zs = cellsAround(own.z, range / heights.z, cells.z);
        const int wrappedCells = zs.first + zs.count - cells.z;
        for (int x = xs.first; x < xs.first + xs.count; ++x) {
            for (int y = ys.first; y < ys.first + ys.count; ++y) {
                const int* column = cellStarts + grid.index(solvent, x < cells.x ? x : x - cells.x,
                                                            y < cells.y ? y : y - cells.y, 0);
                if (wrappedCells > 0) {
                    count = addRange(place, frame, column[0], column[wrappedCells], count);
                }
                count = addRange(place, frame, column[zs.first],
                                 column[wrappedCells > 0 ? cells.z : zs.first + zs.count], count);
            }
        }
        return count;
    }

    LOCKSTEP_HD int addRange(int place, const Frame& frame, int begin, int end, int count) const {
        const Sphere own = spheres[place];
        const float halfHeight = lesser(heights.x, lesser(heights.y, heights.z)) / 2;
        for (int partner = begin; partner < end; ++partner) {
            if constexpr (Frame::kSize > 1) {
                // Beyond half the box, the wrapped distance need not be the shortest.
                const float touching = radius + own.reach + kSlack + spheres[partner].reach;
                const Float3 between = atoms.metric.between(own.centre(), spheres[partner].centre());
                if (squaredLength(between) > square(touching) && touching < halfHeight) {
                    continue;
                }
            }
            if (partner != place && frame.isNear(atoms.positions + partner * Frame::kSize, square(radius))) {
                if (count < rows.capacity) {
                    rows.row(place)[count] = partner | exclusionMask(place, partner)
                                                           << placeBits(Frame::kSize);
                }
                ++count;
            }
        }
        return count;
    }

    [[nodiscard]] LOCKSTEP_HD std::uint32_t exclusionMask(int place, int partner) const {
        if (place >= atoms.layout.soluteGroups || partner >= atoms.layout.soluteGroups) {
            return 0;
        }
        const GroupIdentity own = atoms.identities[place];
        const int offset = atoms.identities[partner].global - own.global;
        const ExcludedGroup* excluded = exclusions + exclusionStarts[own.shape];
        const ExcludedGroup* last = exclusions + exclusionStarts[own.shape + 1] - 1;
        if (offset > last->offset) {
            return 0;
        }
        while (excluded->offset < offset) {
            ++excluded;
        }
        return excluded->offset == offset ? excluded->mask : 0;
    }
};

/// Pruning copies the entries of `outer` that are within `radius` to `inner`, in order.
struct PruneInputs {
    AtomView atoms;
    Imaging imaging;
    float radius;
    Rows outer, inner;
};

void pruneOnGpu(const Stream& stream, const PruneInputs& inputs);
void pruneOnCpu(const PruneInputs& inputs);

}  // namespace lockstep
