// Spreading and gathering on the CPU. Splines are computed for a batch of atoms at a time, and each atom then
// meets the mesh in lines along z, four points at a time.
#include <omp.h>

#include <numeric>

#include "kernels/device/launch.hpp"
#include "kernels/pme/mesh_work.hpp"
#include "kernels/simd/quad.hpp"

namespace lockstep {
namespace {

constexpr int kBatch = 32;

template <int Order>
class StencilBatch {
public:
    static constexpr int kQuads = divideRoundingUp(Order, 4);
    /// Zero beyond `Order`.
    using Line = std::array<FloatQuad, kQuads>;

    /// Takes the first `kBatch` of `positions`, or all if they are fewer. The compiler vectorises the
    /// splines.
    StencilBatch(std::span<const Position> positions, Int3 size)
        : count_(std::min<int>(kBatch, positions.size())) {
        for (int atom = 0; atom < count_; ++atom) {
            const auto splines = Stencil<Order>(positions[atom], size).splines();
            LOCKSTEP_UNROLL
            for (int point = 0; point < Order; ++point) {
                LOCKSTEP_UNROLL
                for (int axis = 0; axis < 3; ++axis) {
                    weights_[axis][point][atom] = splines[axis].weights[point];
                    slopes_[axis][point][atom] = splines[axis].slopes[point];
                }
            }
        }
    }

    [[nodiscard]] int count() const { return count_; }

    /// Adds the shares of `charge` to the points from `corner` on, in a mesh that does not wrap.
    void spread(int atom, float charge, std::int32_t* corner, std::ptrdiff_t planeSize,
                std::ptrdiff_t lineSize) const {
        const Line alongZ = lineOf(weights_, atom);
        std::array<Line, Order> plane;
        LOCKSTEP_UNROLL
        for (int y = 0; y < Order; ++y) {
            addScaled(plane[y], alongZ, charge * weights_[1][y][atom], true);
        }
        LOCKSTEP_UNROLL
        for (int x = 0; x < Order; ++x) {
            const float weight = weights_[0][x][atom];
            LOCKSTEP_UNROLL
            for (int quad = 0; quad < Order * kQuads; ++quad) {
                addQuad(corner + x * planeSize + quad / kQuads * lineSize + quad % kQuads * 4,
                        roundQuad(plane[quad / kQuads][quad % kQuads] * weight));
            }
        }
    }

    /// The gradient, per mesh spacing, of the potential whose lines are `lineAt(x, y)`.
    [[nodiscard]] Float3 gradient(int atom, const auto& lineAt) const {
        Line byX, byY, plain;
        LOCKSTEP_UNROLL
        for (int y = 0; y < Order; ++y) {
            Line values, slopes;
            LOCKSTEP_UNROLL
            for (int x = 0; x < Order; ++x) {
                const Line potential = lineAt(x, y);
                addScaled(values, potential, weights_[0][x][atom], x == 0);
                addScaled(slopes, potential, slopes_[0][x][atom], x == 0);
            }
            addScaled(byX, slopes, weights_[1][y][atom], y == 0);
            addScaled(byY, values, slopes_[1][y][atom], y == 0);
            addScaled(plain, values, weights_[1][y][atom], y == 0);
        }
        const Line weights = lineOf(weights_, atom);
        return {dotOf(byX, weights), dotOf(byY, weights), dotOf(plain, lineOf(slopes_, atom))};
    }

private:
    using Table = float[3][Order][kBatch];  ///< By axis, point and atom.

    static Line lineOf(const Table& table, int atom) {
        const auto at = [&](int z) { return z < Order ? table[2][z][atom] : 0; };
        Line line;
        LOCKSTEP_UNROLL
        for (int quad = 0; quad < kQuads; ++quad) {
            line[quad] = FloatQuad{at(4 * quad), at(4 * quad + 1), at(4 * quad + 2), at(4 * quad + 3)};
        }
        return line;
    }

    static void addScaled(Line& sum, const Line& term, float factor, bool isFirst) {
        LOCKSTEP_UNROLL
        for (int quad = 0; quad < kQuads; ++quad) {
            sum[quad] = isFirst ? term[quad] * factor : sum[quad] + term[quad] * factor;
        }
    }

    static float dotOf(const Line& a, const Line& b) {
        return sumOfQuad(kQuads == 1 ? a[0] * b[0] : a[0] * b[0] + a.back() * b.back());
    }

    int count_;
    Table weights_, slopes_;
};

/// The charges of one thread's atoms, on the x planes that they reach. It has spare points instead of
/// wrapping.
template <int Order>
class alignas(64) ThreadMesh {
public:
    /// It takes a copy of the view, which no store can change.
    [[gnu::flatten]] void spread(const MeshView mesh, std::span<const int> slots) {
        const Int3 size = mesh.extent();
        takeAtoms(mesh, slots);
        const std::ptrdiff_t lineSize = lineSizeOf(size);
        const std::ptrdiff_t planeSize = lineSize * (size.y + Order - 1);
        charges_.assign(planes_ * planeSize, 0);
        const float scale = mesh.chargeScale;
        const int firstPlane = firstPlane_;
        std::int32_t* charges = charges_.data();
        for (std::span<const Position> left = atoms_; !left.empty();) {
            const StencilBatch<Order> batch(left, mesh.size);
            for (int atom = 0; atom < batch.count(); ++atom) {
                const Int3 first = mesh.firstPoint(left[atom]);
                mesh.noteExcursion(left[atom]);
                const int depth = first.x - firstPlane + (first.x < firstPlane ? size.x : 0);
                batch.spread(atom, left[atom].charge * scale,
                             charges + depth * planeSize + first.y * lineSize + first.z, planeSize, lineSize);
            }
            left = left.subspan(batch.count());
        }
    }

    void addPlaneTo(const MeshView& mesh, int x) const {
        const Int3 size = mesh.extent();
        const int lines = size.y + Order - 1;
        for (int depth = wrapIndex(x - firstPlane_, size.x); depth < planes_; depth += size.x) {
            for (int y = 0; y < lines; ++y) {
                const std::int32_t* from = charges_.data() + (depth * lines + y) * lineSizeOf(size);
                std::int32_t* to = mesh.charges + meshIndex({x, y, 0}, size);
                for (int z = 0; z < size.z; ++z) {
                    to[z] = addWrapping(to[z], from[z]);
                }
                for (int z = 0; z < Order - 1; ++z) {
                    to[z] = addWrapping(to[z], from[size.z + z]);
                }
            }
        }
    }

private:
    static std::ptrdiff_t lineSizeOf(Int3 size) { return size.z + 4 * StencilBatch<Order>::kQuads; }

    /// Copies the charged atoms, and finds the planes that they reach.
    void takeAtoms(const MeshView& mesh, std::span<const int> slots) {
        const int period = mesh.extent().x;
        atoms_.resize(slots.size());
        Position* end = atoms_.data();
        for (const int slot : slots) {
            *end = mesh.positions[slot];
            end += end->charge != 0 ? 1 : 0;
        }
        atoms_.resize(end - atoms_.data());
        planes_ = 0;
        if (atoms_.empty()) {
            return;
        }
        const int opposite = (mesh.firstPoint(atoms_[atoms_.size() / 2]).x + period / 2) % period;
        int lowest = 2 * period;
        int highest = 0;
        for (const Position& atom : atoms_) {
            const int plane = mesh.firstPoint(atom).x;
            const int unwrapped = plane < opposite ? plane + period : plane;
            lowest = std::min(lowest, unwrapped);
            highest = std::max(highest, unwrapped);
        }
        firstPlane_ = lowest % period;
        planes_ = highest - lowest + Order;
    }

    std::vector<Position> atoms_;
    int firstPlane_ = 0, planes_ = 0;
    std::vector<std::int32_t> charges_;
};

template <int Order>
class CpuSource final : public MeshSource {
public:
    explicit CpuSource(const MeshView& mesh) : grid_(mesh) {}

    void setAtoms(MeshAtoms atoms) override {
        mesh_ = grid_;
        mesh_.setAtoms(atoms);
        byPlane_.resize(mesh_.slots);
    }

    /// Sorts the slots by x plane, so that each thread's share reaches few planes.
    void regroup() override {
        const auto planeOf = [&](int slot) { return sliceOf(mesh_.positions[slot].x, mesh_.size.x); };
        std::vector<int> starts(mesh_.size.x + 1);
        for (int slot = 0; slot < mesh_.slots; ++slot) {
            ++starts[planeOf(slot) + 1];
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (int slot = 0; slot < mesh_.slots; ++slot) {
            byPlane_[starts[planeOf(slot)]++] = slot;
        }
    }

    void spread() override {
        threads_.resize(omp_get_max_threads());
        const std::size_t count = threads_.size();
#pragma omp parallel
        {
#pragma omp for schedule(static)
            for (std::size_t thread = 0; thread < count; ++thread) {
                const int* slots = byPlane_.data();
                threads_[thread].spread(mesh_, {slots + byPlane_.size() * thread / count,
                                                slots + byPlane_.size() * (thread + 1) / count});
            }
#pragma omp for schedule(static) nowait
            for (int x = 0; x < mesh_.extent().x; ++x) {
                for (const ThreadMesh<Order>& part : threads_) {
                    part.addPlaneTo(mesh_, x);
                }
            }
        }
    }

    void gather() override {
        launchOnCpu(divideRoundingUp(mesh_.slots, kBatch), [&](int batch) { gatherFrom(batch * kBatch); }, 2);
    }

private:
    using Line = StencilBatch<Order>::Line;

    [[gnu::flatten]] void gatherFrom(int firstSlot) const {
        const MeshView mesh = mesh_;  // A copy, which no store can change.
        const Int3 size = mesh.extent();
        const std::span positions(mesh.positions + firstSlot, mesh.positions + mesh.slots);
        const StencilBatch<Order> batch(positions, mesh.size);
        for (int atom = 0; atom < batch.count(); ++atom) {
            const Int3 first = mesh.firstPoint(positions[atom]);
            const auto startOf = [&](int x, int y) {
                return mesh.values + meshIndex({first.x + x, 0, 0}, size) +
                       meshIndex({0, first.y + y, 0}, size);
            };
            const auto straightLine = [&](int x, int y) { return loadQuad<Line>(startOf(x, y) + first.z); };
            const auto wrappedLine = [&](int x, int y) {
                Line line{};
                LOCKSTEP_UNROLL
                for (int z = 0; z < Order; ++z) {
                    line[z / 4][z % 4] = startOf(x, y)[meshIndex({0, 0, first.z + z}, size)];
                }
                return line;
            };
            const bool wraps = first.z + 4 * StencilBatch<Order>::kQuads > size.z;
            mesh.storeForce(firstSlot + atom, positions[atom].charge,
                            wraps ? batch.gradient(atom, wrappedLine) : batch.gradient(atom, straightLine));
        }
    }

    const MeshView& grid_;
    MeshView mesh_;  ///< With the atoms.
    std::vector<int> byPlane_;
    std::vector<ThreadMesh<Order>> threads_;
};

}  // namespace

std::unique_ptr<MeshSource> makeMeshSourceOnCpu(const MeshView& mesh) {
    std::unique_ptr<MeshSource> source;
    withSplineOrder(mesh.order, [&]<int Order>() { source = std::make_unique<CpuSource<Order>>(mesh); });
    return source;
}

}  // namespace lockstep
