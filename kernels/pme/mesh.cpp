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
    : stream_(stream),
      charges_(gridsOf(system).size()),
      values_(charges_.size()),
      excursions_(stream, 1),
      grids_(charges_.size(), {.size = system.interactions.meshSize,
                               .order = system.interactions.splineOrder,
                               .geometry = geometry,
                               .chargeScale = chooseChargeScale(system),
                               .forceScale = forceScale}) {}

void Mesh::holdWhole() {
    const MeshBlock whole{.size = grids_[0].size};
    makeRoom({whole, whole}, nullptr);
}

void Mesh::hold(const Footprint& footprint) {
    makeRoom(footprint, excursions_.data());
}

void Mesh::makeRoom(const Footprint& footprint, Excursions* excursions) {
    for (std::size_t grid = 0; grid < grids_.size(); ++grid) {
        charges_[grid].grow(memoryOn(stream_.side()), footprint.points.count(), stream_);
        values_[grid].reserve(stream_, footprint.points.count());
        grids_[grid].footprint = footprint;
        grids_[grid].excursions = excursions;
        grids_[grid].charges = charges_[grid].data();
        grids_[grid].values = values_[grid].data();
    }
}

int Mesh::furthestExcursion() const {
    return static_cast<int>(excursions_.fetch(stream_).front().furthest);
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
