// The search that fills the outer list.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/atoms/cell_grid.hpp"
#include "kernels/device/jagged.hpp"
#include "kernels/pairlist/exclusions.hpp"
#include "kernels/pairlist/rows.hpp"

namespace lockstep {

/// A group's anchor and the distance from it to the farthest member.
struct alignas(16) Sphere {
    std::uint32_t x, y, z;
    float reach;

    [[nodiscard]] LOCKSTEP_HD Position centre() const { return {x, y, z}; }
};

/// Over all rows.
struct SearchSummary {
    std::array<LongestLength, 2> reach{};       ///< Of the solute and of the solvent.
    std::array<std::uint64_t, 2> longestRow{};  ///< Likewise.
    std::int64_t entries = 0;
};

/// One item a group.
struct BoundGroups {
    AtomView atoms;
    StepContext context;
    float allowedReach;
    Sphere* spheres;
    SearchSummary* summary;

    LOCKSTEP_HD void operator()(int place) const {
        const int anchor = place * atoms.layout.groupSize;
        const Position centre = atoms.positions[anchor];
        float reach = 0;
        for (int slot = anchor + 1; slot < anchor + atoms.layout.groupSize; ++slot) {
            reach = std::fmax(reach, length(atoms.metric().between(centre, atoms.positions[slot])));
        }
        if (reach > allowedReach) {
            context.report(FaultKind::GroupOverstretched, anchor);
        }
        spheres[place] = {centre.x, centre.y, centre.z, reach};
        summary->reach[atoms.layout.isSolute(place) ? 0 : 1].include(reach);
    }
};

/// One item a cell, and one more for the end.
struct FindCellStarts {
    Layout layout;
    int groups;
    CellGrid grid;
    const Sphere* spheres;
    int* cellStarts;

    LOCKSTEP_HD void operator()(int cell) const {
        cellStarts[cell] = firstAtLeast(cell, groups, [this](int place) {
            return grid.cellOf(layout.zoneAt(place), spheres[place].centre());
        });
    }
};

struct SearchInputs {
    AtomView atoms;
    Region region;

    CellGrid grid;
    float radius;
    Float3 heights;
    const Sphere* spheres;
    const int* cellStarts;
    JaggedView<ExcludedGroup> exclusions;  ///< By shape.
    SearchSummary* summary;
    Rows rows;
};

/// How many of a team's lanes said yes: before this one, and in all.
struct Vote {
    int before, total;
};

/// Fills one row. The lanes of a `Team` take successive candidates and vote on where their entries go; a
/// lone CPU thread tests a vector of them at a time. A row that outgrows its capacity is counted in full but
/// stored in part.
template <class Frame, class Team>
class RowSearch {
public:
    LOCKSTEP_HD RowSearch(const SearchInputs& inputs, int place)
        : inputs_(inputs),
          atoms_(inputs.atoms),
          place_(place),
          own_(inputs.spheres[place]),
          frame_(inputs.atoms.metric(), inputs.atoms.nearestImage(),
                 inputs.atoms.positions + place * Frame::kSize),
          row_(inputs.rows.row(place)),
          capacity_(inputs.rows.capacityAt(place)) {}

    LOCKSTEP_HD void run() {
        addPartners(true);
        const int solvent = count_;
        addPartners(false);
        if (Team::lane() == 0) {
            inputs_.rows.lengths[place_] = {solvent, count_};
            raiseAtomically(inputs_.summary->longestRow[atoms_.layout.isSolute(place_) ? 0 : 1], count_);
            addAtomically(inputs_.summary->entries, count_);
        }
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

    /// The interior list has the pairs of two home groups, and the boundary list all others.
    LOCKSTEP_HD void addPartners(bool solvent) {
        const bool boundary = inputs_.region == Region::Boundary;
        const float range =
            inputs_.radius + own_.reach + kSlack + inputs_.summary->reach[solvent ? 1 : 0].nm();
        const int firstHalo = boundary && place_ < atoms_.layout.homeGroups ? 1 : 0;
        for (int halo = firstHalo; halo <= (boundary ? 1 : 0); ++halo) {
            addZone(zoneOf(halo == 1, solvent), range);
        }
        if constexpr (Team::kLanes > 1) {
            measureQueued();
        }
    }

    LOCKSTEP_HD void addZone(Zone zone, float range) {
        const Int3 cells = inputs_.grid.cells;
        const int* starts = inputs_.cellStarts + inputs_.grid.index(zone, 0, 0, 0);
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

    LOCKSTEP_HD void addRange(int begin, int end)
        requires(Team::kLanes == 1)
    {
        Team::forEachNear(frame_, inputs_, begin, end, [this](int partner) {
            if (partner != place_ && isOwnPair(partner)) {
                store(count_++, partner);
            }
        });
    }

    /// Candidates that pass the cheap tests wait in a queue until they fill the lanes.
    LOCKSTEP_HD void addRange(int begin, int end)
        requires(Team::kLanes > 1)
    {
        for (int first = begin; first < end; first += Team::kLanes) {
            const int partner = first + Team::lane();
            const bool likely =
                partner < end && mayBeNear(partner) && partner != place_ && isOwnPair(partner);
            const Vote vote = Team::vote(likely);
            if (likely) {
                Team::queued(queueEnd_ + vote.before) = partner;
            }
            queueEnd_ += vote.total;
            if (queueEnd_ - queueBegin_ >= Team::kLanes) {
                measureQueued();
            }
        }
    }

    /// Takes up to one candidate a lane.
    LOCKSTEP_HD void measureQueued()
        requires(Team::kLanes > 1)
    {
        Team::meet();
        const int index = queueBegin_ + Team::lane();
        const int partner = Team::queued(index);
        const bool listed = index < queueEnd_ &&
                            frame_.isNear(atoms_.positions + partner * Frame::kSize, square(inputs_.radius));
        Team::meet();
        const Vote vote = Team::vote(listed);
        if (listed) {
            store(count_ + vote.before, partner);
        }
        count_ += vote.total;
        queueBegin_ = queueEnd_ - queueBegin_ < Team::kLanes ? queueEnd_ : queueBegin_ + Team::kLanes;
    }

    LOCKSTEP_HD void store(int index, int partner) const {
        if (index < capacity_) {
            row_[index] = partner | exclusionMask(partner) << placeBits(Frame::kSize);
        }
    }

    [[nodiscard]] LOCKSTEP_HD bool mayBeNear(int partner) const {
        const Float3 heights = inputs_.heights;
        const Sphere other = inputs_.spheres[partner];
        const float touching = inputs_.radius + own_.reach + kSlack + other.reach;
        const Float3 apart = atoms_.metric().template between<Frame::kPbcMode == PbcMode::Rectangular>(
            own_.centre(), other.centre());
        // Beyond half a skewed box, the wrapped distance need not be the shortest.
        return squaredLength(apart) <= square(touching) ||
               (Frame::kPbcMode != PbcMode::Rectangular &&
                2 * touching >= lesser(heights.x, lesser(heights.y, heights.z)));
    }

    /// Several ranks may see a boundary pair, and one takes it.
    [[nodiscard]] LOCKSTEP_HD bool isOwnPair(int partner) const {
        return inputs_.region == Region::Interior ||
               atoms_.domain.contains(lowerCorner(atoms_.unitAnchors[place_], atoms_.unitAnchors[partner]));
    }

    [[nodiscard]] LOCKSTEP_HD std::uint32_t exclusionMask(int partner) const {
        if (!atoms_.layout.isSolute(place_) || !atoms_.layout.isSolute(partner)) {
            return 0;
        }
        const GroupIdentity own = atoms_.identities[place_];
        const int offset = atoms_.identities[partner].global - own.global;
        for (const ExcludedGroup& excluded : inputs_.exclusions[own.shape]) {
            if (excluded.offset >= offset) {
                return excluded.offset == offset ? packMask(excluded.mask, Frame::kSize) : 0;
            }
        }
        return 0;
    }

    const SearchInputs& inputs_;
    const AtomView& atoms_;
    int place_;
    Sphere own_;
    Frame frame_;
    std::uint32_t* row_;
    int capacity_;
    int count_ = 0;
    int queueBegin_ = 0, queueEnd_ = 0;
};

/// Pruning copies the entries of `outer` that are within `radius` to `inner`, in order.
struct PruneInputs {
    AtomView atoms;

    float radius;
    Rows outer, inner;
};

void searchOnCpu(const SearchInputs& inputs);
void searchOnGpu(const Stream& stream, const SearchInputs& inputs);
void pruneOnCpu(const PruneInputs& inputs);
void pruneOnGpu(const Stream& stream, const PruneInputs& inputs);

}  // namespace lockstep
