// The search that fills the CPU's outer list.
#pragma once

#include "kernels/device/jagged.hpp"
#include "kernels/pairlist/group_cells.hpp"
#include "kernels/pairlist/rows.hpp"

namespace lockstep {

/// Over all rows.
struct SearchSummary {
    std::array<std::uint64_t, 2> longestRow{};  ///< Of the solute and of the solvent.
    std::int64_t entries = 0;
};

struct SearchInputs {
    AtomView atoms;
    Region region;

    GroupCells::View cells;
    float radius;
    Float3 heights;
    JaggedView<ExcludedGroup> exclusions;  ///< By shape.
    SearchSummary* summary;
    Rows rows;
};

/// Fills one row. `Scan` tests a vector of candidates at a time. A row that outgrows its capacity is counted
/// in full but stored in part.
template <class Frame, class Scan>
class RowSearch {
public:
    LOCKSTEP_HD RowSearch(const SearchInputs& inputs, int place)
        : inputs_(inputs),
          atoms_(inputs.atoms),
          place_(place),
          own_(inputs.cells.spheres[place]),
          frame_(inputs.atoms.metric(), inputs.atoms.nearestImage(),
                 inputs.atoms.positions + place * Frame::kSize),
          row_(inputs.rows.row(place)),
          capacity_(inputs.rows.capacityAt(place)) {}

    LOCKSTEP_HD void run() {
        addPartners(true);
        const int solvent = count_;
        addPartners(false);
        inputs_.rows.lengths[place_] = {solvent, count_};
        raiseAtomically(inputs_.summary->longestRow[atoms_.layout.isSolute(place_) ? 0 : 1], count_);
        addAtomically(inputs_.summary->entries, count_);
    }

private:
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

    /// The interior list has the pairs of two home groups, and the boundary list all others.
    LOCKSTEP_HD void addPartners(bool solvent) {
        const bool boundary = inputs_.region == Region::Boundary;
        const float range = inputs_.radius + own_.reach + kSearchSlack + inputs_.cells.reachOf(!solvent);
        const int firstHalo = boundary && place_ < atoms_.layout.homeGroups ? 1 : 0;
        for (int halo = firstHalo; halo <= (boundary ? 1 : 0); ++halo) {
            addZone(zoneOf(halo == 1, solvent), range);
        }
    }

    LOCKSTEP_HD void addZone(Zone zone, float range) {
        const Int3 cells = inputs_.cells.grid.cells;
        const int* starts = inputs_.cells.starts + inputs_.cells.grid.index(zone, 0, 0, 0);
        if (starts[0] == starts[product(cells)]) {
            return;
        }
        const Run xs = cellsAround(own_.x, range / inputs_.heights.x, cells.x);
        const Run ys = cellsAround(own_.y, range / inputs_.heights.y, cells.y);
        const Run zs = cellsAround(own_.z, range / inputs_.heights.z, cells.z);
        const int wrappedCells = zs.first + zs.count - cells.z;
        for (int x = xs.first; x < xs.first + xs.count; ++x) {
            const int* plane = starts + (x < cells.x ? x : x - cells.x) * cells.y * cells.z;
            if (plane[0] == plane[cells.y * cells.z]) {
                continue;
            }
            for (int y = ys.first; y < ys.first + ys.count; ++y) {
                const int* column = plane + (y < cells.y ? y : y - cells.y) * cells.z;
                if (wrappedCells > 0) {
                    addRange(column[0], column[wrappedCells]);
                }
                addRange(column[zs.first], column[wrappedCells > 0 ? cells.z : zs.first + zs.count]);
            }
        }
    }

    LOCKSTEP_HD void addRange(int begin, int end) {
        Scan::forEachNear(frame_, inputs_, begin, end, [this](int partner) {
            if (partner != place_ &&
                (inputs_.region == Region::Interior || takesPair(atoms_, place_, partner))) {
                store(count_++, partner);
            }
        });
    }

    LOCKSTEP_HD void store(int index, int partner) const {
        if (index < capacity_) {
            row_[index] = partner | exclusionMask(partner) << placeBits(Frame::kSize);
        }
    }

    [[nodiscard]] LOCKSTEP_HD std::uint32_t exclusionMask(int partner) const {
        if (!atoms_.layout.isSolute(place_) || !atoms_.layout.isSolute(partner)) {
            return 0;
        }
        const GroupIdentity own = atoms_.identities[place_];
        const int offset = atoms_.identities[partner].global - own.global;
        return packMask(exclusionMaskAt(offset, inputs_.exclusions[own.shape]), Frame::kSize);
    }

    const SearchInputs& inputs_;
    const AtomView& atoms_;
    int place_;
    Sphere own_;
    Frame frame_;
    std::uint32_t* row_;
    int capacity_;
    int count_ = 0;
};

/// Pruning copies the entries of `outer` that are within `radius` to `inner`, in order.
struct PruneInputs {
    AtomView atoms;

    float radius;
    Rows outer, inner;
};

}  // namespace lockstep
