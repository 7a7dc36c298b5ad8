#include <omp.h>

#include "kernels/pme/mesh_work.hpp"

namespace lockstep {
namespace {

/// One atom's stencil as lines along z, each of which fits a vector.
template <int Order>
class StencilLines {
public:
    StencilLines(Position position, Int3 size)
        : size_(size),
          first_(firstMeshPoint(position, size)),
          splines_(Stencil<Order>(position, size).splines()) {}

    /// Adds the shares of `charge` to the planes that `takesPlane(x)` accepts.
    void spread(float charge, std::int32_t* mesh, const auto& takesPlane) const {
        const Line weights = splines_[2].weights;
        withIndexAlongZ([&](const auto& indexOf) {
            for (int x = 0; x < Order; ++x) {
                if (!takesPlane(x)) {
                    continue;
                }
                LOCKSTEP_UNROLL
                for (int y = 0; y < Order; ++y) {
                    std::int32_t* line = mesh + lineStart(x, y);
                    const float share = charge * splines_[0].weights[x] * splines_[1].weights[y];
#pragma omp simd
                    for (int z = 0; z < Order; ++z) {
                        // Unlike `roundToInt32`, this vectorises. The charge scale keeps it in range.
                        const auto rounded = static_cast<std::int32_t>(std::rint(share * weights[z]));
                        line[indexOf(z)] = addWrapping(line[indexOf(z)], rounded);
                    }
                }
            }
        });
    }

    /// The gradient, per mesh spacing, of the interpolated potential.
    [[nodiscard]] Float3 gradient(const float* mesh) const {
        Line byX{}, byY{}, plain{};
        withIndexAlongZ([&](const auto& indexOf) {
            LOCKSTEP_UNROLL
            for (int x = 0; x < Order; ++x) {
                Line values{}, slopes{};
                LOCKSTEP_UNROLL
                for (int y = 0; y < Order; ++y) {
                    const float* line = mesh + lineStart(x, y);
                    const auto potentialAt = [&](int z) { return line[indexOf(z)]; };
                    addScaled(values, potentialAt, splines_[1].weights[y]);
                    addScaled(slopes, potentialAt, splines_[1].slopes[y]);
                }
                addScaled(byX, [&](int z) { return values[z]; }, splines_[0].slopes[x]);
                addScaled(byY, [&](int z) { return slopes[z]; }, splines_[0].weights[x]);
                addScaled(plain, [&](int z) { return values[z]; }, splines_[0].weights[x]);
            }
        });
        Float3 total;
        for (int z = 0; z < Order; ++z) {
            const float weight = splines_[2].weights[z];
            total += {byX[z] * weight, byY[z] * weight, plain[z] * splines_[2].slopes[z]};
        }
        return total;
    }

private:
    using Line = std::array<float, Order>;

    static void addScaled(Line& sum, const auto& termAt, float factor) {
#pragma omp simd
        for (int z = 0; z < Order; ++z) {
            sum[z] = std::fma(termAt(z), factor, sum[z]);
        }
    }

    [[nodiscard]] int lineStart(int x, int y) const {
        return meshIndex({first_.x + x, 0, 0}, size_) + meshIndex({0, first_.y + y, 0}, size_);
    }

    /// Calls `body` with the function from an offset to an index in the line. Most lines do not wrap, and are
    /// then runs of memory.
    void withIndexAlongZ(const auto& body) const {
        const std::ptrdiff_t first = first_.z;
        if (first + Order <= size_.z) {
            body([first](int z) { return first + z; });
        } else {
            body([first, period = size_.z](int z) {
                return first + z < period ? first + z : first + z - period;
            });
        }
    }

    Int3 size_, first_;
    std::array<Spline<Order>, 3> splines_;
};

template <int Order>
class CpuSource final : public MeshSource {
public:
    explicit CpuSource(const MeshView& mesh) : mesh_(mesh) {}

    void setAtoms(MeshAtoms atoms) override { mesh_.setAtoms(atoms); }
    void regroup() override {}

    /// Spreads the charges. Each thread fills its own slab of x planes, so none needs atomics.
    void spread() override {
#pragma omp parallel
        {
            const int begin = mesh_.size.x * omp_get_thread_num() / omp_get_num_threads();
            spreadInSlab(begin, mesh_.size.x * (omp_get_thread_num() + 1) / omp_get_num_threads() - begin);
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
    [[gnu::flatten]] void spreadInSlab(int begin, int planes) const {
        const Int3 size = mesh_.size;
        for (int slot = 0; slot < mesh_.slots && planes > 0; ++slot) {
            const Position position = mesh_.positions[slot];
            const int plane = sliceOf(position.x, size.x);
            const int depth = plane < begin ? plane - begin + size.x : plane - begin;
            if (position.charge != 0 && (depth < planes || depth + Order > size.x)) {
                StencilLines<Order>(position, size)
                    .spread(position.charge * mesh_.chargeScale, mesh_.charges, [&](int x) {
                        return (depth + x < size.x ? depth + x : depth + x - size.x) < planes;
                    });
            }
        }
    }

    [[gnu::flatten]] void gatherAt(int slot) const {
        const Position position = mesh_.positions[slot];
        mesh_.storeForce(slot, position.charge,
                         StencilLines<Order>(position, mesh_.size).gradient(mesh_.values));
    }

    MeshView mesh_;
};

}  // namespace

std::unique_ptr<MeshSource> makeMeshSourceOnCpu(const MeshView& mesh) {
    std::unique_ptr<MeshSource> source;
    withSplineOrder(mesh.order, [&]<int Order>() { source = std::make_unique<CpuSource<Order>>(mesh); });
    return source;
}

}  // namespace lockstep
