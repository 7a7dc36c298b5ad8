#include "decomposition/partition.hpp"

#include <algorithm>
#include <array>

namespace lockstep {
namespace {

constexpr int kBins = 1024;  // Along a box vector.

/// The ticks at which `parts` slices of equal work begin, and the end of the box.
std::vector<std::int64_t> evenCuts(std::span<const double> bins, int parts) {
    // A tiny amount of work in every bin makes empty space divide evenly.
    constexpr double kTrace = 1e-3;
    std::vector<double> below{0};
    for (const double work : bins) {
        below.push_back(below.back() + work + kTrace);
    }
    std::vector<std::int64_t> cuts{0};
    for (int part = 1; part < parts; ++part) {
        const double wanted = below.back() * part / parts;
        const auto bin = std::ranges::upper_bound(below, wanted) - below.begin() - 1;
        const double at = static_cast<double>(bin) + (wanted - below[bin]) / (below[bin + 1] - below[bin]);
        cuts.push_back(static_cast<std::int64_t>(at / kBins * kTicksPerBox));
    }
    cuts.push_back(static_cast<std::int64_t>(kTicksPerBox));
    return cuts;
}

void setAlong(int axis, Ticks& ticks, std::int64_t value) {
    *std::array{&ticks.x, &ticks.y, &ticks.z}[axis] = static_cast<std::uint32_t>(value);
}

}  // namespace

Partition equalPartition(Int3 grid) {
    Partition partition(product(grid));
    for (int rank = 0; rank < product(grid); ++rank) {
        partition[rank] = Domain::ofRank(grid, rank);
    }
    return partition;
}

Partition balancedPartition(Int3 grid, std::span<const WorkSample> samples,
                            const ReduceHistogram& sumOverRanks) {
    Partition partition = equalPartition(grid);
    // The blocks to cut are the box, then its slabs, then their columns. Each is a run of ranks.
    for (int axis = 0, blocks = 1; axis < 3; blocks *= grid[axis++]) {
        if (grid[axis] == 1) {
            continue;
        }
        const int ranksInBlock = product(grid) / blocks;
        std::vector<double> bins(blocks * kBins);
        for (const WorkSample& sample : samples) {
            const int block = rankAt(partition.data(), sample.corner) / ranksInBlock;
            bins[block * kBins + sliceOf(sample.corner[axis], kBins)] += sample.entries;
        }
        sumOverRanks(bins);
        for (int block = 0; block < blocks; ++block) {
            const std::vector<std::int64_t> cuts =
                evenCuts(std::span(bins).subspan(block * kBins, kBins), grid[axis]);
            for (Domain& domain : std::span(partition).subspan(block * ranksInBlock, ranksInBlock)) {
                setAlong(axis, domain.first, cuts[domain.cell[axis]]);
                setAlong(axis, domain.last, cuts[domain.cell[axis] + 1] - 1);
            }
        }
    }
    return partition;
}

}  // namespace lockstep
