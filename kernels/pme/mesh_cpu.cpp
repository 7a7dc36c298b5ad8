#include <omp.h>

#include <algorithm>

#include "kernels/pme/mesh_work.hpp"

namespace lockstep {
namespace {

/// Where the planes and lines of one atom's stencil start in the mesh.
template <int Order>
struct Footprint {
    Int3 first;
    std::array<int, Order> planes, lines;
    int lineLength;

    Footprint(Position position, Int3 size) : first(firstMeshPoint(position, size)), lineLength(size.z) {
        for (int offset = 0; offset < Order; ++offset) {
            planes[offset] = meshIndex({first.x + offset, 0, 0}, size);
            lines[offset] = meshIndex({0, first.y + offset, 0}, size);
        }
    }

    /// Calls `body` with the function from a stencil's offset to the index within its plane. Most stencils
    /// do not wrap along z, so that their lines are runs of memory.
    LOCKSTEP_HD void withIndexInPlane(const auto& body) const {
        if (first.z + Order <= lineLength) {
            body([this](Int3 offset) { return std::ptrdiff_t{lines[offset.y] + first.z} + offset.z; });
        } else {
            body([this](Int3 offset) {
                const int z = first.z + offset.z;
                return lines[offset.y] + (z < lineLength ? z : z - lineLength);
            });
        }
    }
};

template <int Order>
class CpuSource final : public MeshSource {
public:
    explicit CpuSource(const MeshView& mesh) : mesh_(mesh) {}

    void setAtoms(MeshAtoms atoms) override { mesh_.setAtoms(atoms); }
    void regroup() override {}

    /// Each thread fills its own slab of x planes, so none needs atomics.
    void spread() override {
        const int planeSize = mesh_.size.y * mesh_.size.z;
        const auto threads = static_cast<std::size_t>(omp_get_max_threads());
        discarded_.resize(threads * planeSize);
#pragma omp parallel for
        for (int slab = 0; slab < static_cast<int>(threads); ++slab) {
            const auto startOf = [&](int index) { return static_cast<int>(mesh_.size.x * index / threads); };
            spreadInSlab(startOf(slab), startOf(slab + 1), &discarded_[slab * planeSize]);
        }
    }

    void gather(const Triangle<float>& reciprocal) override {
        mesh_.reciprocal = reciprocal;
#pragma omp parallel for
        for (int slot = 0; slot < mesh_.slots; ++slot) {
            gatherAt(slot);
        }
    }

private:
    [[gnu::flatten]] void spreadInSlab(int begin, int end, std::int32_t* discarded) const {
        const MeshView mesh = mesh_;
        const int planeSize = mesh.size.y * mesh.size.z;
        for (int slot = 0; slot < mesh.slots && begin < end; ++slot) {
            const Position position = mesh.positions[slot];
            const int depth = wrapIndex(sliceOf(position.x, mesh.size.x) - begin, mesh.size.x);
            if (position.charge == 0 || (depth >= end - begin && depth + Order <= mesh.size.x)) {
                continue;
            }
            const Footprint<Order> footprint(position, mesh.size);
            std::array<std::int32_t*, Order> planes;
            std::ranges::transform(footprint.planes, planes.begin(), [&](int start) {
                return start >= begin * planeSize && start < end * planeSize ? mesh.charges + start
                                                                             : discarded;
            });
            const Stencil<Order> stencil(position, mesh.size);
            footprint.withIndexInPlane([&](const auto& indexOf) {
                stencil.spread(position.charge * mesh.chargeScale, [&](Int3 offset, int share) {
                    std::int32_t& point = planes[offset.x][indexOf(offset)];
                    point = addWrapping(point, share);
                });
            });
        }
    }

    [[gnu::flatten]] void gatherAt(int slot) const {
        const Position position = mesh_.positions[slot];
        Float3 gradient;
        if (position.charge != 0) {
            const Footprint<Order> footprint(position, mesh_.size);
            const Stencil<Order> stencil(position, mesh_.size);
            footprint.withIndexInPlane([&](const auto& indexOf) {
                gradient = stencil.gradient([&](Int3 offset) {
                    return (mesh_.values + footprint.planes[offset.x])[indexOf(offset)];
                });
            });
        }
        mesh_.storeForce(slot, position.charge, gradient);
    }

    std::vector<std::int32_t> discarded_;  ///< A plane for each slab, which takes what falls outside it.
    MeshView mesh_;
};

}  // namespace

std::unique_ptr<MeshSource> makeMeshSourceOnCpu(const MeshView& mesh) {
    std::unique_ptr<MeshSource> source;
    withSplineOrder(mesh.order, [&]<int Order>() { source = std::make_unique<CpuSource<Order>>(mesh); });
    return source;
}

}  // namespace lockstep
