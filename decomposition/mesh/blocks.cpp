#include "decomposition/mesh/blocks.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

namespace lockstep {

namespace {

/// Part `part` of `parts` along each axis.
MeshBlock partOf(Int3 size, Int3 part, Int3 parts) {
    const auto start = [&](Int3 of) {
        return Int3{size.x * of.x / parts.x, size.y * of.y / parts.y, size.z * of.z / parts.z};
    };
    return {start(part), start(part + Int3{1, 1, 1}) - start(part)};
}

/// The number of columns of ranks. Pencils are as square as `ranks` allows, since a rank exchanges with its
/// row and its column.
int columnsFor(Int3 size, int ranks) {
    int columns = 1;
    for (int divisor = 2; divisor * divisor <= ranks && ranks > std::min(size.x, size.y); ++divisor) {
        columns = ranks % divisor == 0 ? divisor : columns;
    }
    return columns;
}

}  // namespace

PointSet PointSet::of(const MeshBlock& block) {
    PointSet set;
    for (int axis = 0; axis < 3; ++axis) {
        set.planes[axis].resize(block.size[axis]);
        std::iota(set.planes[axis].begin(), set.planes[axis].end(), block.first[axis]);
    }
    return set;
}

PointSet intersection(const PointSet& a, const PointSet& b) {
    PointSet common;
    for (int axis = 0; axis < 3; ++axis) {
        std::ranges::set_intersection(a.planes[axis], b.planes[axis],
                                      std::back_inserter(common.planes[axis]));
    }
    return common;
}

MeshBlocks::MeshBlocks(Int3 size, int ranks)
    : size_(size), rows_(ranks / columnsFor(size, ranks)), columns_(ranks / rows_) {}

MeshBlock MeshBlocks::points(int rank) const {
    return partOf(size_, {rank / columns_, rank % columns_, 0}, {rows_, columns_, 1});
}

MeshBlock MeshBlocks::alongZ(int rank) const {
    return partOf(modesOf(size_).size, {rank / columns_, rank % columns_, 0}, {rows_, columns_, 1});
}

MeshBlock MeshBlocks::alongY(int rank, int lane) const {
    return partOf(modesOf(size_).size, {rank / columns_, 0, rank % columns_ * kLanes + lane},
                  {rows_, 1, columns_ * kLanes});
}

MeshBlock MeshBlocks::alongX(int rank, int lane) const {
    return partOf(modesOf(size_).size, {0, rank / columns_, rank % columns_ * kLanes + lane},
                  {1, rows_, columns_ * kLanes});
}

}  // namespace lockstep
