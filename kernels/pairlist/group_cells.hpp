// Finds the groups in a part of the box. Both sides' searches start from this.
#pragma once

#include <utility>

#include "kernels/atoms/cell_grid.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// In nm. It covers rounding, so that spheres and cells never hide a pair that is within a list's radius.
constexpr float kSearchSlack = 1e-3F;

/// Several ranks may see a pair of the boundary. This says whether it falls to this one.
LOCKSTEP_HD bool takesPair(const AtomView& atoms, int place, int partner) {
    return atoms.domain.contains(lowerCorner(atoms.unitAnchors[place], atoms.unitAnchors[partner]));
}

/// One bit for each axis along which a group lies outside the domain, and one for a home group. A pair
/// belongs to this rank's boundary if its groups have no bit in common, and then pass the dearer test
/// `takesPair`.
LOCKSTEP_HD unsigned boundaryMarksOf(const AtomView& atoms, int place) {
    const Position anchor = atoms.unitAnchors[place];
    return (atoms.domain.spans(0, anchor.x) ? 0 : 1U) | (atoms.domain.spans(1, anchor.y) ? 0 : 2U) |
           (atoms.domain.spans(2, anchor.z) ? 0 : 4U) | (place < atoms.layout.homeGroups ? 8U : 0);
}

/// A group's anchor and the distance from it to the farthest member.
struct alignas(16) Sphere {
    std::uint32_t x, y, z;
    float reach;

    [[nodiscard]] LOCKSTEP_HD Position centre() const { return {x, y, z}; }
};

/// Consecutive cells of one column, in one periodic image of the box.
struct CellRun {
    int first, end;  ///< As indices within a zone.
    Int3 image;
    std::int64_t middleX, middleY;  ///< Of that image of the column, in ticks.
};

class GroupCells {
public:
    struct View {
        CellGrid grid;
        int groups = 0;  ///< The home groups for the interior, and the halo's too for the boundary.
        int zones = 0;   ///< Likewise.
        Sphere* spheres = nullptr;
        int* starts = nullptr;
        LongestLength* reaches = nullptr;  ///< Of the solute and of the solvent.

        [[nodiscard]] LOCKSTEP_HD float reachOf(bool solute) const { return reaches[solute ? 0 : 1].nm(); }
        [[nodiscard]] LOCKSTEP_HD float longestReach() const {
            return std::fmax(reachOf(true), reachOf(false));
        }
        /// The first place and the end.
        [[nodiscard]] LOCKSTEP_HD std::pair<int, int> placesIn(Zone zone, const CellRun& run) const {
            const int* ofZone = starts + grid.index(zone, 0, 0, 0);
            return {ofZone[run.first], ofZone[run.end]};
        }
    };

    GroupCells(const Stream& stream, const AtomView& atoms, Region region, const CellGrid& grid);

    /// The groups must just have been sorted. One that reaches farther than `allowedReach` nm is a fault.
    View find(const StepContext& context, float allowedReach);

private:
    const Stream& stream_;
    const AtomView& atoms_;
    Region region_;
    CellGrid grid_;
    Buffer<int> starts_;
    Buffer<Sphere> spheres_;
    Buffer<LongestLength> reaches_;
};

/// One item a group.
struct BoundGroups {
    AtomView atoms;
    StepContext context;
    float allowedReach;
    GroupCells::View cells;

    LOCKSTEP_HD void operator()(int place) const {
        const int anchor = place * atoms.layout.groupSize;
        const Position centre = atoms.positions[anchor];
        float reach = 0;
        for (int slot = anchor + 1; slot < anchor + atoms.layout.groupSize; ++slot) {
            reach = std::fmax(reach, length(atoms.metric().between(centre, atoms.positions[slot])));
        }
        if (reach > allowedReach) {
            context.report(FaultKind::GroupOverstretched, anchor);
            reach = 0;  // The run ends anyway, and a search that far would delay its error.
        }
        cells.spheres[place] = {centre.x, centre.y, centre.z, reach};
        cells.reaches[atoms.layout.isSolute(place) ? 0 : 1].include(reach);
    }
};

/// One item a cell, and one more for the end.
struct FindCellStarts {
    Layout layout;
    GroupCells::View cells;

    LOCKSTEP_HD void operator()(int cell) const {
        cells.starts[cell] = firstAtLeast(cell, cells.groups, [this](int place) {
            return cells.grid.cellOf(layout.zoneAt(place), cells.spheres[place].centre());
        });
    }
};

}  // namespace lockstep
