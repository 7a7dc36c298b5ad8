// Which of several PME ranks has which part of the mesh.
#pragma once

#include <array>
#include <vector>

#include "kernels/pme/mesh_block.hpp"

namespace lockstep {

/// A set of mesh points: the Cartesian product of a sorted list of planes along each axis.
struct PointSet {
    std::array<std::vector<int>, 3> planes;

    static PointSet of(const MeshBlock& block);
    [[nodiscard]] std::size_t count() const { return planes[0].size() * planes[1].size() * planes[2].size(); }
    bool operator==(const PointSet&) const = default;
};

PointSet intersection(const PointSet& a, const PointSet& b);

/// The blocks of a mesh that each of several ranks transforms. They depend on the mesh and the number of
/// ranks alone.
///
/// The ranks form rows and columns. One column makes slabs, which need one transpose; where ranks outnumber
/// planes, several make pencils, which need two. After the transform along z, each z mode is a problem of its
/// own, so a rank's modes form two *lanes*: one is transformed while the other travels.
class MeshBlocks {
public:
    static constexpr int kLanes = 2;

    MeshBlocks(Int3 size, int ranks);

    [[nodiscard]] int columns() const { return columns_; }

    [[nodiscard]] MeshBlock points(int rank) const;
    // The modes of a rank while it transforms along each axis.
    [[nodiscard]] MeshBlock alongZ(int rank) const;
    [[nodiscard]] MeshBlock alongY(int rank, int lane) const;
    [[nodiscard]] MeshBlock alongX(int rank, int lane) const;

private:
    Int3 size_;
    int rows_, columns_;
};

}  // namespace lockstep
