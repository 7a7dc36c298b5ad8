// The GPU's pair list as kernels see it.
//
// A *tile* is the work of one thread block. Its *rows* are the groups in a brick of space, and its *partners*
// all groups that those may touch. The block keeps both in shared memory. Each pair of groups is listed once,
// in the tile that has the lower of the two, by z, as a row. No result depends on the tiling.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/atoms/atom_view.hpp"
#include "kernels/pairlist/exclusions.hpp"

namespace lockstep {

/// A position in ticks that may lie outside the periodic box.
using Unwrapped = Vec3<std::int64_t>;

/// One periodic image of a group. In a small box, a tile may hold several images of the same group.
struct alignas(8) GroupImage {
    static constexpr int kBitsPerAxis = 10;
    static constexpr int kDroppedBits = 27;
    static constexpr int kMostBoxes = 1 << (kBitsPerAxis + kDroppedBits - 33);

    int place = 0;
    std::uint32_t near = 0;  ///< Where its anchor was at the last pruning, to 1/32 of a box along each axis.

    LOCKSTEP_HD static GroupImage at(int place, Unwrapped anchor) {
        const auto bitsOf = [](std::int64_t ticks) {
            return static_cast<std::uint32_t>(((ticks >> (kDroppedBits - 1)) + 1) >> 1) %
                   (1U << kBitsPerAxis);
        };
        return {place, bitsOf(anchor.x) | (bitsOf(anchor.y) | bitsOf(anchor.z) << kBitsPerAxis)
                                              << kBitsPerAxis};
    }

    /// `near`, in units of 2^kDroppedBits ticks.
    [[nodiscard]] LOCKSTEP_HD Int3 coarse() const {
        const auto along = [this](int axis) {
            return static_cast<int>(near << (32 - (axis + 1) * kBitsPerAxis)) >> (32 - kBitsPerAxis);
        };
        return {along(0), along(1), along(2)};
    }

    /// The ticks from `near` to an atom of the group.
    [[nodiscard]] LOCKSTEP_HD Int3 ticksTo(Position atom) const {
        const Vec3<std::uint32_t> point = coarse().as<std::uint32_t>() * (1U << kDroppedBits);
        return ticksBetween({point.x, point.y, point.z}, atom);
    }

    [[nodiscard]] LOCKSTEP_HD Unwrapped unwrap(Position atom) const {
        return coarse().as<std::int64_t>() * (std::int64_t{1} << kDroppedBits) +
               ticksTo(atom).as<std::int64_t>();
    }
};

/// The images of one kind, solute or solvent, by their index in the tile. The rows come first. They are
/// partners too, except in the parts of a brick that was too dense for one tile.
struct Section {
    int begin = 0, endOfRows = 0, firstPartner = 0, end = 0;

    [[nodiscard]] LOCKSTEP_HD int rows() const { return endOfRows - begin; }
    [[nodiscard]] LOCKSTEP_HD int size() const { return end - begin; }
};

/// The slowest kind comes first. In a mixed pair the solute is named first, whichever group is the row.
enum class PairKind : std::uint16_t { SoluteSolute, SoluteSolvent, SolventSolvent };
constexpr int kPairKinds = 3;

/// Far entries need no Coulomb term: see `ListPlan::nearRadius`. Only groups of three have any.
enum class Shell { Near, Far };

/// The inner list keeps each kind of pair in each shell apart.
constexpr int kLaneKinds = 2 * kPairKinds;
LOCKSTEP_HD constexpr int laneKindOf(PairKind kind, Shell shell) {
    return static_cast<int>(shell) * kPairKinds + static_cast<int>(kind);
}

struct alignas(16) Tile {
    std::int64_t firstImage = 0;
    Section solute, solvent;  ///< In this order.
    Float3 centre;            ///< In nm from the anchor of the first row, so it follows atoms that drift.

    int firstSegment = 0, segments = 0;  ///< Of the outer list.

    // The inner list uses fewer images, and numbers them anew in the same order.
    int innerSolutes = 0, innerImages = 0;
    std::array<int, kLaneKinds> firstBatch{};  ///< By `laneKindOf`.
    std::array<int, kLaneKinds> lanes{};
    /// By `PairKind`, the end of the room that its shells share. Near lanes fill it from the start, and far
    /// lanes from here.
    std::array<int, kPairKinds> endBatch{};

    [[nodiscard]] LOCKSTEP_HD int images() const { return solvent.end; }
    [[nodiscard]] LOCKSTEP_HD int firstRow() const {
        return solute.rows() > 0 ? solute.begin : solvent.begin;
    }
    /// One for each row with its own kind, and one for each solute with the solvent.
    [[nodiscard]] LOCKSTEP_HD int mostSegments() const {
        return solute.rows() + solute.size() + solvent.rows();
    }
};

/// A word of a list: an index into the tile, and above it a detail.
struct ListWord {
    std::uint32_t bits;

    LOCKSTEP_HD static ListWord of(int image, std::uint32_t detail) { return {image | detail << 16U}; }
    [[nodiscard]] LOCKSTEP_HD int image() const { return static_cast<int>(bits & 0xFFFFU); }
    /// For an entry, the `packMask` of its excluded atom pairs. For the head of a lane, its number of
    /// entries.
    [[nodiscard]] LOCKSTEP_HD std::uint32_t detail() const { return bits >> 16U; }
};

/// The outer list's entries of one kind for one image.
struct alignas(16) Segment {
    std::int64_t firstEntry;
    int entries;
    std::uint16_t image;
    PairKind kind;
};

/// The inner list is cut into *lanes*: one image with up to `laneLength` of its entries, the work of one
/// thread. A *batch* holds the heads of a warp's lanes, then their first entries, their second, and so on.
constexpr int kBatchLanes = 32;
/// Kernels fetch entries ahead of their use, up to so many words beyond the end of the inner list.
constexpr int kReadAhead = 8 * kBatchLanes;
/// Pruning starts new lanes once it has queued so many entries of a segment.
constexpr int kEntriesPrunedAtOnce = 192;

/// Whenever pruning starts new lanes, each shell may leave one of them short.
LOCKSTEP_HD int mostLanesFor(int entries, int laneLength, int shells) {
    return divideRoundingUp(entries, laneLength) + shells * (entries / kEntriesPrunedAtOnce + 1) - 1;
}

// Floats hold coordinates exactly up to 2^kExactBits units from a tile's centre. The unit is chosen so that
// this range is at least `kRangeInRadii` times the list's radius. Half of that many radii go to the partners
// and to the motion of atoms, and the rest to the rows.
constexpr int kExactBits = 24;
constexpr float kRangeInRadii = 3;

/// How far the anchor of a row may be from the centre along an axis, in nm, if groups have this `reach`.
LOCKSTEP_HD float roomForRows(int unitExponent, float radius, float reach) {
    return std::ldexp(1.0F, unitExponent + kExactBits) - kRangeInRadii / 2 * (radius + reach);
}

/// The reach at which there is no such room.
inline float longestExactReach(int unitExponent, float radius) {
    return roomForRows(unitExponent, radius, 0) / (kRangeInRadii / 2);
}

struct Tiles {
    Region region = Region::Interior;
    Tile* tiles = nullptr;
    int count = 0;  ///< The last ones may be empty.
    GroupImage* images = nullptr;
    GroupImage* innerImages = nullptr;  ///< A tile's start at the same index as in `images`.
    Segment* segments = nullptr;
    ListWord* outer = nullptr;
    ListWord* inner = nullptr;

    int laneLength = 0;
    int threads = 0;           ///< Of a block of the pair kernel.
    bool startsEarly = false;  ///< See `Tiling`.
    int mostImages = 0;        ///< In one tile.
    int forceBytes = 0;    ///< The pair kernel's shared memory. A tile that needs more takes several passes.
    int unitExponent = 0;  ///< Coordinates are multiples of 2^unitExponent nm, or coarser in a huge box.
    float nearRadius = 0;  ///< 0 if no entry is far.

    [[nodiscard]] LOCKSTEP_HD int shells() const { return nearRadius > 0 ? 2 : 1; }

    /// The words from the start of a batch to the head of a lane in it, or in a later one.
    [[nodiscard]] LOCKSTEP_HD unsigned offsetOf(unsigned lane) const {
        return lane + lane / kBatchLanes * kBatchLanes * laneLength;
    }
    /// That head. The lane's entries follow `kBatchLanes` apart.
    [[nodiscard]] LOCKSTEP_HD ListWord* laneAt(int batch, unsigned lane) const {
        return inner + std::int64_t{(laneLength + 1) * kBatchLanes} * batch + offsetOf(lane);
    }
};

/// What the pair kernel keeps of a solute image besides its coordinates.
struct SoluteAtoms {
    std::array<float, kWaterSite> charges;
    std::array<std::uint16_t, kWaterSite> types;
};

/// Of a kernel that also has dynamic shared memory.
constexpr int kMostStaticSharedBytes = 256;

/// The bytes of shared memory that kernels need for a tile.
struct TileMemory {
    /// What tiles leave free: for the table of Lennard-Jones coefficients, or for queues.
    static constexpr int kTableBytes = 15 << 10, kSpareBytes = kTableBytes + kMostStaticSharedBytes;

    int groupSize;

    [[nodiscard]] LOCKSTEP_HD constexpr int coordinateWords() const {
        return groupSize == 1 ? 4 : 3 * groupSize;
    }
    /// Odd, so that images spread over all banks.
    [[nodiscard]] LOCKSTEP_HD constexpr int forceWords() const { return 3 * groupSize | 1; }

    /// To search or prune: the coordinates, and two more bytes an image.
    [[nodiscard]] LOCKSTEP_HD int forLists(int images) const {
        return (4 * coordinateWords() + 2) * (images + 32);
    }
    /// The coordinates, the sums and the place of each image.
    [[nodiscard]] LOCKSTEP_HD int forForces(int images, int solutes) const {
        return 4 * (coordinateWords() + forceWords() + 1) * images + int{sizeof(SoluteAtoms)} * solutes;
    }
};

}  // namespace lockstep
