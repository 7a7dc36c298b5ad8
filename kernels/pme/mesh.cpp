#include "kernels/pme/mesh.hpp"

#include <algorithm>

#include "kernels/model/force_scale.hpp"
#include "kernels/pme/listed_source.hpp"

namespace lockstep {
namespace {

/// The fixed-point scale of mesh charges. It leaves room for far more of the largest charge than can crowd
/// around a mesh point.
float chooseChargeScale(const System& system) {
    constexpr double kHeadroom = 64;
    const std::vector<GridKind> grids = gridsOf(system);
    double largest = 1;
    for (const MoleculeType& molecule : system.topology.moleculeTypes) {
        for (const Atom& atom : molecule.atoms) {
            largest = std::max({largest, std::abs(atom.charge), std::abs(atom.in(EndState::B).charge)});
            for (const GridKind grid : grids) {
                if (grid >= GridKind::Dispersion) {
                    largest = std::max(largest, std::abs(listedValueOf(atom, grid, system)));
                }
            }
        }
    }
    const double atomsPerPoint = std::max(1.0, 1.0 * system.atoms() / product(system.interactions.meshSize));
    return scaleForRange(kHeadroom * largest * atomsPerPoint);
}

}  // namespace

Mesh::Mesh(const Stream& stream, const System& system, const Geometry* geometry, float forceScale)
    : stream_(stream) {
    const Int3 size = system.interactions.meshSize;
    for (std::size_t left = gridsOf(system).size(); left > 0; --left) {
        grids_.push_back({.size = size,
                          .order = system.interactions.splineOrder,
                          .geometry = geometry,
                          .chargeScale = chooseChargeScale(system),
                          .forceScale = forceScale,
                          .charges = charges_.emplace_back(stream, product(size)).data(),
                          .values = values_.emplace_back(stream, product(size)).data()});
    }
}

std::unique_ptr<MeshSource> Mesh::makeSource(const MeshView& grid) const {
    if constexpr (kWithCuda) {
        if (stream_.onDevice()) {
            return makeMeshSourceOnGpu(grid, stream_);
        }
    }
    return makeMeshSourceOnCpu(grid);
}

std::unique_ptr<MeshSource> Mesh::makeSource() const {
    if (grids_.size() == 1) {
        return makeSource(grids_[0]);
    }
    std::vector<std::unique_ptr<MeshSource>> byGrid(grids_.size());
    std::ranges::transform(grids_, byGrid.begin(), [&](const MeshView& grid) { return makeSource(grid); });
    return std::make_unique<ListedSource>(stream_, makeSource(grids_[0]), std::move(byGrid));
}

}  // namespace lockstep
