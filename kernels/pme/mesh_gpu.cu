// Spreading and gathering through shared memory.
//
// At each search the charges are sorted by *tile* of the mesh. A block then keeps a *window* in shared
// memory: its tile, a margin for the atoms' drift, and the stencil's width. An atom that has left the window
// uses the mesh itself, with the same result.
#include <cuda_pipeline_primitives.h>

#include "kernels/device/key_sort.hpp"
#include "kernels/device/launch.cuh"
#include "kernels/pme/general_transforms.hpp"
#include "kernels/pme/listed_source.hpp"
#include "kernels/pme/mesh_work.hpp"
#include "kernels/pme/solve_work.hpp"

namespace lockstep {
namespace {

constexpr int kSmallTile = 8;
constexpr int kLargeTile = 12;
constexpr int kMargin = 2;
constexpr int kTileThreads = 256;

struct Tiles {
    const int* starts;  ///< By tile, into `slots`.
    const int* slots;
};

/// Finds each charge's tile. One item a slot. Slots without charge go past the last tile, and keep a force of
/// zero.
struct FindTiles {
    MeshView mesh;
    int edge;
    Int3 count;
    std::uint32_t* tiles;

    __device__ void operator()(int slot) const {
        const Position position = mesh.positions[slot];
        const Int3 point = mesh.firstPoint(position);
        const Int3 tile{point.x / edge, point.y / edge, point.z / edge};
        tiles[slot] = position.charge == 0 ? product(count) : meshIndex(tile, count);
        mesh.forces[slot] = {};
    }
};

/// This thread's share of the atoms of a tile. Each is loaded one turn ahead, from `start` on.
class TileAtoms {
public:
    struct Atom {
        int slot;
        Position position;
    };

    __device__ TileAtoms(const MeshView& mesh, Tiles tiles, int tile)
        : positions_(mesh.positions),
          slots_(tiles.slots),
          begin_(tiles.starts[tile]),
          end_(tiles.starts[tile + 1]),
          index_(begin_ + static_cast<int>(threadIdx.x)),
          next_{hasNext() ? slots_[index_] : 0, {}} {}

    __device__ void start() {
        if (hasNext()) {
            next_.position = positions_[next_.slot];
        }
    }

    /// Whether the whole tile has no atoms.
    [[nodiscard]] __device__ bool isEmpty() const { return begin_ == end_; }
    [[nodiscard]] __device__ bool hasNext() const { return index_ < end_; }
    __device__ Atom take() {
        const Atom atom = next_;
        index_ += kTileThreads;
        load();
        return atom;
    }

private:
    __device__ void load() {
        if (hasNext()) {
            next_ = {slots_[index_], positions_[slots_[index_]]};
        }
    }

    const Position* positions_;
    const int* slots_;
    int begin_, end_, index_;
    Atom next_{};
};

/// The part of the mesh that this block holds. Its z lines are numbered x * kEdge + y.
template <int Order, int TileEdge>
class Window {
public:
    static constexpr int kStarts = TileEdge + 2 * kMargin;
    static constexpr int kEdge = kStarts + Order - 1;
    static constexpr int kPoints = kEdge * kEdge * kEdge;

    __device__ explicit Window(Int3 size)
        : size_(size),
          origin_(Vec3<unsigned>{blockIdx.z, blockIdx.y, blockIdx.x}.as<int>() * TileEdge -
                  Int3{kMargin, kMargin, kMargin}),
          firstX_(wrapIndex(origin_.x, size.x)) {
#pragma unroll
        for (int turn = 0; turn < kTurns; ++turn) {
            inPlane_[turn] = wrapIndex(origin_.y + columnAt(turn) / kEdge, size.y) * size.z +
                             wrapIndex(origin_.z + columnAt(turn) % kEdge, size.z);
        }
    }

    __device__ static int tile() {
        return static_cast<int>((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x);
    }
    __device__ static constexpr int indexOf(Int3 point) {
        return (point.x * kEdge + point.y) * kEdge + point.z;
    }

    /// Where in the window a stencil that begins at mesh point `first` begins, or -1 if it does not fit.
    [[nodiscard]] __device__ int find(Int3 first) const {
        const auto wrap = [](int offset, int period) {
            return offset < 0 ? offset + period : (offset < period ? offset : offset - period);
        };
        const Int3 offset = first - origin_;
        const Int3 local{wrap(offset.x, size_.x), wrap(offset.y, size_.y), wrap(offset.z, size_.z)};
        return local.x < kStarts && local.y < kStarts && local.z < kStarts ? indexOf(local) : -1;
    }

    /// Shares out `visit(index in the window, index in the mesh)` for all points among the block's threads.
    template <class Visit>
    __device__ void forEachPoint(const Visit& visit) const {
        const int planeSize = size_.y * size_.z;
#pragma unroll
        for (int turn = 0; turn < kTurns && columnAt(turn) < kEdge * kEdge; ++turn) {
            int x = firstX_;
#pragma unroll
            for (int plane = 0; plane < kEdge; ++plane) {
                visit(plane * kEdge * kEdge + columnAt(turn), x * planeSize + inPlane_[turn]);
                x = x + 1 < size_.x ? x + 1 : 0;
            }
        }
    }

private:
    static constexpr int kTurns = divideRoundingUp(kEdge * kEdge, kTileThreads);

    /// This thread's columns run along x.
    __device__ static int columnAt(int turn) { return static_cast<int>(threadIdx.x) + turn * kTileThreads; }

    Int3 size_, origin_;
    int firstX_;
    std::array<int, kTurns> inPlane_{};  ///< Where each column is in a plane of the mesh.
};

template <int Order, int TileEdge>
__global__ void LOCKSTEP_MOST_REGISTERS(Order == 4 ? 48 : 80, kTileThreads)
    spreadTiles(const __grid_constant__ MeshView mesh, Tiles tiles) {
    using Local = Window<Order, TileEdge>;
    __shared__ std::int32_t charges[Local::kPoints];
    for (unsigned point = threadIdx.x; point < Local::kPoints; point += kTileThreads) {
        charges[point] = 0;
    }
    TileAtoms atoms(mesh, tiles, Local::tile());
    const Local window(mesh.extent());
    __syncthreads();
    awaitPredecessor();
    atoms.start();
    if (atoms.isEmpty()) {
        return;
    }
    while (atoms.hasNext()) {
        const Position position = atoms.take().position;
        const Stencil<Order> stencil(position, mesh.size);
        const Int3 first = mesh.firstPoint(position);
        mesh.noteExcursion(position);
        const float charge = position.charge * mesh.chargeScale;
        if (const int start = window.find(first); start >= 0) {
            stencil.spread(charge, [&](Int3 offset, int share) {
                atomicAdd(&charges[start + Local::indexOf(offset)], share);
            });
        } else {
            stencil.spread(charge, [&](Int3 offset, int share) {
                atomicAdd(&mesh.charges[meshIndex(first + offset, mesh.extent())], share);
            });
        }
    }
    __syncthreads();
    window.forEachPoint([&](int local, int global) {
        if (charges[local] != 0) {
            atomicAdd(&mesh.charges[global], charges[local]);
        }
    });
}

template <int Order, int TileEdge>
__global__ void __launch_bounds__(kTileThreads)
    gatherTiles(const __grid_constant__ MeshView mesh, Tiles tiles) {
    using Local = Window<Order, TileEdge>;
    __shared__ float potential[Local::kPoints];
    TileAtoms atoms(mesh, tiles, Local::tile());
    atoms.start();  // They have not moved since the spreading.
    const Local window(mesh.extent());
    awaitPredecessor();
    if (atoms.isEmpty()) {
        return;
    }
    window.forEachPoint([&](int local, int global) {
        __pipeline_memcpy_async(&potential[local], &mesh.values[global], sizeof(float));
    });
    __pipeline_commit();
    for (bool isLoaded = false; !isLoaded || atoms.hasNext();) {
        // The first stencil is worked out while the window arrives.
        const bool hasAtom = atoms.hasNext();
        const auto [slot, position] = atoms.take();
        const Stencil<Order> stencil(position, mesh.size);
        const Int3 first = mesh.firstPoint(position);
        const int start = window.find(first);
        if (!std::exchange(isLoaded, true)) {
            __pipeline_wait_prior(0);
            __syncthreads();
        }
        if (!hasAtom) {
            return;
        }
        const Float3 gradient =
            start >= 0
                ? stencil.gradient([&](Int3 offset) { return potential[start + Local::indexOf(offset)]; })
                : stencil.gradient(
                      [&](Int3 offset) { return mesh.values[meshIndex(first + offset, mesh.extent())]; });
        mesh.storeForce(slot, position.charge, gradient);
    }
}

/// The edge of a tile. Large tiles waste less on their margins, but a small mesh has too few to fill the GPU.
int tileEdgeFor(Int3 size) {
    constexpr int kEnoughTiles = 300;
    return product(size) >= kEnoughTiles * kLargeTile * kLargeTile * kLargeTile ? kLargeTile : kSmallTile;
}

class GpuSource final : public MeshSource {
public:
    GpuSource(const MeshView& mesh, const Stream& stream) : grid_(mesh), stream_(stream) {}

    void setAtoms(MeshAtoms atoms) override {
        mesh_ = grid_;
        mesh_.setAtoms(atoms);
        const Int3 extent = mesh_.extent();
        edge_ = tileEdgeFor(extent);
        count_ = {divideRoundingUp(extent.x, edge_), divideRoundingUp(extent.y, edge_),
                  divideRoundingUp(extent.z, edge_)};
        starts_.reserve(stream_, product(count_) + 1);
        sort_.reserve(stream_, mesh_.slots);
    }

    void regroup() override {
        launchOnGpu(stream_, mesh_.slots, FindTiles{mesh_, edge_, count_, sort_.keys()});
        sort_.sort(stream_, mesh_.slots, product(count_));
        sort_.findStarts(stream_, starts_.span().first(product(count_) + 1));
        hasNewTiles_ = true;
    }

    void spread() override {
        // The kernel reads the tiles before it waits.
        LaunchShape early = shape();
        early.startsEarly = !std::exchange(hasNewTiles_, false) && early.startsEarly;
        withWindow([&]<int Order, int Edge>() {
            launchKernel(spreadTiles<Order, Edge>, stream_, early, mesh_, tiles());
        });
    }

    void gather() override {
        withWindow([&]<int Order, int Edge>() {
            launchKernel(gatherTiles<Order, Edge>, stream_, shape(), mesh_, tiles());
        });
    }

private:
    template <class Body>
    void withWindow(const Body& body) const {
        withSplineOrder(mesh_.order, [&]<int Order>() {
            dispatch<kSmallTile, kLargeTile>(
                edge_, [&](auto edge) { body.template operator()<Order, decltype(edge)::value>(); });
        });
    }
    [[nodiscard]] Tiles tiles() const { return {starts_.data(), sort_.order()}; }
    [[nodiscard]] LaunchShape shape() const {
        const Vec3<unsigned> count = count_.as<unsigned>();
        return {{count.z, count.y, count.x}, kTileThreads, 0, mesh_.startsEarly()};
    }

    const MeshView& grid_;
    MeshView mesh_;  ///< With the atoms.
    const Stream& stream_;
    int edge_ = 0;
    Int3 count_;
    KeySort sort_;
    Buffer<int> starts_;
    bool hasNewTiles_ = false;
};

}  // namespace

std::unique_ptr<MeshSource> makeMeshSourceOnGpu(const MeshView& mesh, const Stream& stream) {
    return std::make_unique<GpuSource>(mesh, stream);
}

template void launchOnGpu(const Stream&, int, const TransformPass&);
template void launchOnGpu(const Stream&, int, const MoveSlab&);
template void launchOnGpu(const Stream&, int, const TabulateInfluence<CoulombTransform>&);
template void launchOnGpu(const Stream&, int, const TabulateInfluence<DispersionTransform>&);
template void launchOnGpu(const Stream&, int, const CopyListedPosition&);
template void launchOnGpu(const Stream&, int, const ReturnListedForce&);
template void launchSummingOnGpu(const Stream&, int, const SolveMode<CoulombTransform>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const SolveMode<DispersionTransform>&, EnergySums*);

}  // namespace lockstep
