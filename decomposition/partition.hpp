// The domains of all ranks together.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/pairlist/work_sample.hpp"

namespace lockstep {

/// Every PP rank's domain, by rank. The domains fill the box and do not overlap.
using Partition = std::vector<Domain>;

/// The rank whose domain, in a partition, holds `point`.
LOCKSTEP_HD int rankAt(const Domain* partition, Ticks point) {
    const Int3 grid = partition[0].grid;
    const Int3 strides{grid.y * grid.z, grid.z, 1};
    int rank = 0;
    LOCKSTEP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        while (point[axis] > partition[rank].last[axis]) {
            rank += strides[axis];
        }
    }
    return rank;
}

Partition equalPartition(Int3 grid);

/// Replaces a histogram by its sum over all ranks that have samples.
using ReduceHistogram = std::function<void(std::vector<double>& bins)>;

/// The partition that gives each domain the same work, however thin that makes it.
Partition balancedPartition(Int3 grid, std::span<const WorkSample> samples,
                            const ReduceHistogram& sumOverRanks);

}  // namespace lockstep
