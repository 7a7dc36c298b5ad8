#include <omp.h>

#include "kernels/pme/mesh_work.hpp"

namespace lockstep {
namespace {

template <int Order>
class CpuSource final : public MeshSource {
public:
    explicit CpuSource(const MeshView& mesh) : mesh_(mesh) {}

    void setAtoms(MeshAtoms atoms) override { mesh_.setAtoms(atoms); }
    void regroup() override {}

    /// Each thread fills its own slab of x planes, so none needs atomics.
    void spread() override {
        const Int3 size = mesh_.size;
#pragma omp parallel
        {
            const int begin = size.x * omp_get_thread_num() / omp_get_num_threads();
            const int planes = size.x * (omp_get_thread_num() + 1) / omp_get_num_threads() - begin;
            for (int slot = 0; slot < mesh_.slots && planes > 0; ++slot) {
                const Position position = mesh_.positions[slot];
                const Int3 first = firstMeshPoint(position, size);
                const int depth = wrapIndex(first.x - begin, size.x);
                if (position.charge == 0 || (depth >= planes && depth + Order <= size.x)) {
                    continue;
                }
                Stencil<Order>(position, size)
                    .spread(position.charge * mesh_.chargeScale, [&](Int3 offset, int share) {
                        const int plane = depth + offset.x;
                        if ((plane < size.x ? plane : plane - size.x) < planes) {
                            std::int32_t& point = mesh_.charges[meshIndex(first + offset, size)];
                            point = addWrapping(point, share);
                        }
                    });
            }
        }
    }

    void gather(const Triangle<float>& reciprocal) override {
        mesh_.reciprocal = reciprocal;

#pragma omp parallel for
        for (int slot = 0; slot < mesh_.slots; ++slot) {
            const Position position = mesh_.positions[slot];
            const Int3 first = firstMeshPoint(position, mesh_.size);
            const Float3 gradient = Stencil<Order>(position, mesh_.size).gradient([&](Int3 offset) {
                return mesh_.values[meshIndex(first + offset, mesh_.size)];
            });
            mesh_.storeForce(slot, position.charge, gradient);
        }
    }

private:
    MeshView mesh_;
};

}  // namespace

std::unique_ptr<MeshSource> makeMeshSourceOnCpu(const MeshView& mesh) {
    std::unique_ptr<MeshSource> source;
    withSplineOrder(mesh.order, [&]<int Order>() { source = std::make_unique<CpuSource<Order>>(mesh); });
    return source;
}

}  // namespace lockstep
