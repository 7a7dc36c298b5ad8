// What the kernels that make the tiles and their lists are given. They run in the order of this file.
#pragma once

#include "kernels/device/jagged.hpp"
#include "kernels/pairlist/group_cells.hpp"
#include "kernels/pairlist/work_sample.hpp"
#include "kernels/tiles/tiles.hpp"

namespace lockstep {

/// Cuts the box into slabs along a, each slab into columns along b, and each column into bricks along c. The
/// *level* of a part is its axis.
struct Bricks {
    static constexpr int kBinBits = 10;
    static constexpr int kBins = 1 << kBinBits;  ///< The cuts that are possible along an axis.

    Int3 parts;                          ///< The slabs, the columns and the bricks, each in all.
    Ticks start;                         ///< Of the first bin.
    int* firstBins = nullptr;            ///< By level and part.
    std::int64_t* histograms = nullptr;  ///< Of the work in the box, each slab and each column, by bin.
    int* weights = nullptr;              ///< By place: its work as a row. Zero if it surely has none.

    [[nodiscard]] LOCKSTEP_HD int parentsOf(int level) const { return level == 0 ? 1 : parts[level - 1]; }
    [[nodiscard]] LOCKSTEP_HD int firstChild(int level, int parent) const {
        return static_cast<int>(std::int64_t{parent} * parts[level] / parentsOf(level));
    }
    [[nodiscard]] LOCKSTEP_HD int parentOf(int level, int part) const {
        return static_cast<int>((std::int64_t{part + 1} * parentsOf(level) - 1) / parts[level]);
    }
    [[nodiscard]] LOCKSTEP_HD int& firstBin(int level, int part) const {
        return firstBins[level * parts.z + part];
    }
    [[nodiscard]] LOCKSTEP_HD std::int64_t* histogram(int level, int parent) const {
        return histograms + std::int64_t{kBins} * (parent + (level == 0 ? 0 : level == 1 ? 1 : 1 + parts.x));
    }
};

/// How much of each array is taken.
struct TileCounts {
    std::int64_t tiles = 0, images = 0, segments = 0, entries = 0, batches = 0;
};

/// Blocks take entries from several pools, so that they do not all wait for one counter.
constexpr int kEntryPools = 12;

struct TileSummary {
    struct alignas(128) Pool {
        std::int64_t entries = 0;
    };

    // These count in full, even where there is no room.
    TileCounts wanted;  ///< Without the first tile of each brick, and without entries.
    std::array<Pool, kEntryPools> pools;

    std::uint64_t mostImages = 0, longestQueue = 0;
    std::int64_t denseBricks = 0;  ///< Those that smaller bricks would have spared a split.
};

struct TileSearch {
    AtomView atoms;
    GroupCells::View cells;
    Bricks bricks;
    float radius;
    int sharedBytes;   ///< For one tile.
    float soluteCost;  ///< What a solute group adds to the time of a solvent entry, as a share.
    int queueLength;   ///< The candidates that one segment may have.
    JaggedView<ExcludedGroup> exclusions;  ///< By shape.
    Tiles list;
    TileCounts room;
    TileSummary* summary;
};

/// Cuts the bricks so that each gets about the same work. The histograms must be zero.
void cutBricks(const Stream& stream, const TileSearch& search);
/// Makes the tiles of each brick, and lists their images. The tiles and the summary must be zero.
void fillTiles(const Stream& stream, const TileSearch& search);
/// Fills the outer list, and sets aside room for the inner.
void searchTiles(const Stream& stream, const TileSearch& search);

/// Over all prunings since it was cleared.
struct PruneSummary {
    std::int64_t entries = 0;
    std::uint64_t mostBytes = 0;  ///< By `TileMemory::forForces`.
};

/// Fills the inner list with the entries that are within `radius`.
void pruneTiles(const Stream& stream, const AtomView& atoms, const Tiles& list, float radius,
                PruneSummary* summary);

/// Draws each entry of the inner list with some probability, by a hash of its groups.
struct TileSampling {
    AtomView atoms;
    float probability;
    Ticks* corners;  ///< As in `WorkSample`.
    int room;
    int* drawn;
};
void sampleTiles(const Stream& stream, const Tiles& list, const TileSampling& sampling);

}  // namespace lockstep
