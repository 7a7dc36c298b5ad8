#pragma once

#include <memory>
#include <vector>

#include "kernels/device/buffer.hpp"
#include "kernels/pme/grids.hpp"
#include "kernels/pme/mesh_work.hpp"

namespace lockstep {

/// The mesh of particle-mesh Ewald, on the side of `stream`. It knows charges and positions only, and neither
/// their order nor their division among sources changes a bit of the result. Between spreading and gathering,
/// a solver turns its charges into the potential.
class Mesh {
public:
    /// `geometry` is on the side of `stream` too.
    Mesh(const Stream& stream, const System& system, const Geometry* geometry, float forceScale);

    // Either makes room for the points that the source's next atoms use.
    void holdWhole();
    void hold(const Footprint& footprint);
    /// Of a mesh that holds footprints. Waits for the stream.
    [[nodiscard]] int furthestExcursion() const;

    /// A set of atoms that spreads onto this mesh and gathers from it.
    [[nodiscard]] std::unique_ptr<MeshSource> makeSource() const;

    [[nodiscard]] const std::vector<MeshView>& grids() const { return grids_; }

private:
    void makeRoom(const Footprint& footprint, Excursions* excursions);
    [[nodiscard]] std::unique_ptr<MeshSource> makeSource(const MeshView& grid) const;

    const Stream& stream_;
    std::vector<Buffer<std::int32_t>> charges_;
    std::vector<Buffer<float>> values_;
    Buffer<Excursions> excursions_;
    std::vector<MeshView> grids_;
};

}  // namespace lockstep
