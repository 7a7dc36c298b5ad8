// The CPU's search and pruning: a thread takes a row, and each lane of a vector one of its candidates.
#include <bit>

#include "kernels/device/launch.hpp"
#include "kernels/pairlist/list_packs.hpp"
#include "kernels/pairlist/row_frame.hpp"

namespace lockstep {
namespace {

/// Rows take long enough to be shared out in small numbers.
constexpr int kRowsAtATime = 16;

LOCKSTEP_HD unsigned firstLanes(int count) {
    return (1U << std::clamp(count, 0, kPackWidth)) - 1;
}

/// Lets kernels read whole vectors up to `end`.
LOCKSTEP_HD void padRow(std::uint32_t* end, int place) {
    const WordPack own(place);
    std::memcpy(end, &own, sizeof own);
}

/// Copies those of a row's entries that are within `radius` to `kept`.
template <class Frame>
[[gnu::flatten, gnu::noinline]] RowLength keepNear(const AtomView& atoms, int place, float radius,
                                                   const std::uint32_t* entries, RowLength length,
                                                   std::uint32_t* kept) {
    const Position* positions = atoms.positions;
    const Frame frame(atoms, place);
    RowLength result{.blocks = length.blocks};
    for (int first = 0; first < length.total; first += kPackWidth) {
        GroupOffsets<Frame::kSize> offsets;
        offsets.set(entries + first);
        const auto partners = gatherGroups(positions, offsets);
        const unsigned near =
            frame.isNear(partners, square(radius)).bits() & firstLanes(length.total - first);
        result.total += WordPack::load(entries + first).storeWhere(near, kept + result.total);
        result.solvent += std::popcount(near & firstLanes(length.solvent - first));
    }
    if (result.total > 0) {
        padRow(kept + result.total, place);
    }
    return result;
}

using KeepNear = decltype(&keepNear<RowFrame<1, true>>);

KeepNear keepNearFor(int groupSize, PbcMode pbcMode) {
    KeepNear function = nullptr;
    withRowFrame(groupSize, pbcMode, [&]<class Frame>() { function = keepNear<Frame>; });
    return function;
}

/// Finds the groups that may be in one row: those that fall to it, and whose spheres come within the radius.
class Candidates {
public:
    Candidates(const SearchInputs& inputs, int place, std::vector<std::uint32_t>& places)
        : inputs_(inputs),
          atoms_(inputs.atoms),
          place_(place),
          own_(inputs.cells.spheres[place]),
          places_(places) {
        length_.blocks = inputs.rows.blocksOf(place, place);
        const bool isSolute = atoms_.layout.isSolute(place);
        addPartners(true, !isSolute);
        length_.solvent = length_.total;
        if (isSolute) {
            addPartners(false, true);
        }
        makeRoom(0);
        padRow(places_.data() + length_.total, place);
    }

    [[nodiscard]] RowLength length() const { return length_; }

private:
    /// A run of cells along one axis, which may wrap around the box but holds no cell twice.
    struct Run {
        int first, count;
    };

    /// The cells from `behind` to `ahead` of `centre`, which are fractions of the box.
    static Run cellsAround(std::uint32_t centre, float behind, float ahead, int cells) {
        if ((behind + ahead) * static_cast<float>(cells) >= static_cast<float>(cells - 2)) {
            return {0, cells};
        }
        const auto ticks = [](float part) {
            return static_cast<std::uint32_t>(part * static_cast<float>(kTicksPerBox));
        };
        const int first = sliceOf(centre - ticks(behind), cells);
        const int last = sliceOf(centre + ticks(ahead), cells);
        return {first, last - first + 1 + (last < first ? cells : 0)};
    }

    void makeRoom(int more) {
        if (const int needed = length_.total + more + kPackWidth; needed > std::ssize(places_)) {
            places_.resize(2 * static_cast<std::size_t>(needed));
        }
    }

    /// The interior list has the pairs of two home groups, and the boundary list all others.
    void addPartners(bool solvent, bool onlyAhead) {
        const bool boundary = inputs_.region == Region::Boundary;
        const float range = inputs_.radius + own_.reach + kSearchSlack + inputs_.cells.reachOf(!solvent);
        const int begin = length_.total;
        const int firstHalo = boundary && place_ < atoms_.layout.homeGroups ? 1 : 0;
        for (int halo = firstHalo; halo <= (boundary ? 1 : 0); ++halo) {
            addZone(zoneOf(halo == 1, solvent), range, onlyAhead);
        }
        if (boundary) {
            const auto isOthers = [&](int partner) { return !takesPair(atoms_, place_, partner); };
            const auto end =
                std::remove_if(places_.begin() + begin, places_.begin() + length_.total, isOthers);
            length_.total = static_cast<int>(end - places_.begin());
        }
    }

    void addZone(Zone zone, float range, bool onlyAhead) {
        const Int3 cells = inputs_.cells.grid.cells;
        const int* starts = inputs_.cells.starts + inputs_.cells.grid.index(zone, 0, 0, 0);
        if (starts[0] == starts[product(cells)]) {
            return;
        }
        const Float3 heights = inputs_.heights;
        // Beyond half a skewed box, the wrapped distance need not be the shortest.
        const bool spheresHold = inputs_.rows.pbcMode == PbcMode::Rectangular ||
                                 2 * range < std::min({heights.x, heights.y, heights.z});
        const float reach = spheresHold ? inputs_.radius + own_.reach + kSearchSlack : HUGE_VALF;
        const Float3 part{range / heights.x, range / heights.y, range / heights.z};
        const Run xs = cellsAround(own_.x, onlyAhead && part.x < 0.5F ? 0 : part.x, part.x, cells.x);
        const Run ys = cellsAround(own_.y, part.y, part.y, cells.y);
        const Run zs = cellsAround(own_.z, part.z, part.z, cells.z);
        const int wrappedCells = zs.first + zs.count - cells.z;
        for (int x = xs.first; x < xs.first + xs.count; ++x) {
            const int* plane = starts + (x < cells.x ? x : x - cells.x) * cells.y * cells.z;
            const int planeEnd = plane[cells.y * cells.z];
            if (plane[0] == planeEnd) {
                continue;
            }
            makeRoom(planeEnd - plane[0]);
            const int before = length_.total;
            for (int y = ys.first; y < ys.first + ys.count; ++y) {
                const int* column = plane + (y < cells.y ? y : y - cells.y) * cells.z;
                if (wrappedCells > 0) {
                    addRange(column[0], column[wrappedCells], reach, onlyAhead);
                }
                addRange(column[zs.first], column[wrappedCells > 0 ? cells.z : zs.first + zs.count], reach,
                         onlyAhead);
            }
            if (length_.total > before) {
                const auto first = static_cast<int>(places_[before]);
                const auto last = static_cast<int>(places_[length_.total - 1]);
                const bool wraps = ys.first + ys.count > cells.y;
                length_.blocks |=
                    inputs_.rows.blocksOf(wraps ? plane[0] : first, wraps ? planeEnd - 1 : last);
            }
        }
    }

    [[gnu::flatten, gnu::noinline]] void addRange(int begin, int end, float reach, bool onlyAhead) {
        const Metric metric = atoms_.metric();
        const Position centre = own_.centre();
        std::uint32_t* next = places_.data() + length_.total;
        for (int first = begin; first < end; first += kPackWidth) {
            // A sphere has its reach where a position has its charge.
            const Sphere* spheres = inputs_.cells.spheres + first;
            const PositionPack others = PositionPack::gather([&](int lane) { return spheres + lane; });
            unsigned wanted =
                (squaredLength(between(metric, others, centre)) < square(others.charge + reach)).bits() &
                firstLanes(end - first);
            if (onlyAhead) {
                const WordPack lead = others.x - centre.x;
                const unsigned ties = wanted & (addWrapping(lead, lead) == 0).bits();
                wanted =
                    (wanted & ~ties & ((lead >> 31U) == 0).bits()) | (ties != 0 ? laterOf(ties, first) : 0);
            }
            next += WordPack::countFrom(first).storeWhere(wanted, next);
        }
        length_.total = static_cast<int>(next - places_.data());
    }

    /// Of groups that are neither ahead nor behind, the row takes those that follow it in the topology.
    [[nodiscard]] unsigned laterOf(unsigned lanes, int first) const {
        unsigned later = 0;
        for (; lanes != 0; lanes &= lanes - 1) {
            const int lane = std::countr_zero(lanes);
            later |= (atoms_.identities[first + lane].global > atoms_.identities[place_].global ? 1U : 0U)
                     << lane;
        }
        return later;
    }

    const SearchInputs& inputs_;
    const AtomView& atoms_;
    int place_;
    Sphere own_;
    std::vector<std::uint32_t>& places_;
    RowLength length_;
};

void markExclusions(const SearchInputs& inputs, int place, std::span<std::uint32_t> soluteEntries) {
    const GroupIdentity* identities = inputs.atoms.identities;
    const int size = inputs.atoms.layout.groupSize;
    const GroupIdentity own = identities[place];
    const std::span<const ExcludedGroup> excluded = inputs.exclusions[own.shape];
    const int lowest = own.global + excluded.front().offset;
    const unsigned span = excluded.back().offset - excluded.front().offset;
    for (std::uint32_t& entry : soluteEntries) {
        if (const int global = identities[entry].global; static_cast<unsigned>(global - lowest) <= span) {
            entry |= packMask(exclusionMaskAt(global - own.global, excluded), size) << placeBits(size);
        }
    }
}

}  // namespace

template <>
void searchInPacks<kPackSet>(const SearchInputs& inputs) {
    const Rows& rows = inputs.rows;
    const KeepNear keep = keepNearFor(inputs.atoms.layout.groupSize, rows.pbcMode);
    const auto search = [&](int place) {
        thread_local std::vector<std::uint32_t> places;
        const RowLength candidates = Candidates(inputs, place, places).length();
        thread_local std::vector<std::uint32_t> near;
        near.resize(places.size());
        const RowLength length =
            keep(inputs.atoms, place, inputs.radius, places.data(), candidates, near.data());
        rows.lengths[place] = length;
        // Most rows of the boundary are empty, and memory that is never touched costs nothing.
        if (length.total > 0 && length.total + kPackWidth <= rows.capacityAt(place)) {
            std::copy_n(near.data(), length.total + kPackWidth, rows.row(place));
            markExclusions(inputs, place, {rows.row(place) + length.solvent, rows.row(place) + length.total});
        }
    };
    launchOnCpu(rows.count, search, kRowsAtATime);
}

template <>
void pruneInPacks<kPackSet>(const PruneInputs& inputs) {
    const Rows& outer = inputs.outer;
    const KeepNear keep = keepNearFor(inputs.atoms.layout.groupSize, outer.pbcMode);
    const auto prune = [&](int place) {
        const std::uint32_t* later =
            outer.row(place) + outer.prefetchDistance(place, inputs.atoms.layout.groupSize);
        for (int index = 0; index < outer.lengths[place].total; index += kWidestPack) {
            __builtin_prefetch(later + index);
        }
        inputs.inner.lengths[place] = keep(inputs.atoms, place, inputs.radius, outer.row(place),
                                           outer.lengths[place], inputs.inner.row(place));
    };
    launchOnCpu(outer.count, prune, kRowsAtATime);
}

}  // namespace lockstep
