// How the blocks of the GPU's transforms divide a mesh, and what each keeps in shared memory.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <algorithm>

#include "kernels/device/buffer.hpp"
#include "kernels/device/line_transform.cuh"
#include "kernels/pme/slabs.hpp"

namespace lockstep {

inline std::vector<Complex> rootsOfUnity(int order) {
    std::vector<Complex> roots(order);
    for (int power = 0; power < order; ++power) {
        roots[power] = rootOfUnity(power, order);
    }
    return roots;
}

/// A real line is transformed as a complex one of half the length. Its modes `k` and `half - k` both follow
/// from the same two of that line.
struct alignas(16) MirroredModes {
    int lower, upper;  ///< Their places.
    Complex root;      ///< Of unity, to the power `k`, for the whole length.

    /// In the order of their places. An odd line is not halved, so there `lower` is the place of mode
    /// `upper`.
    static std::vector<MirroredModes> of(const Factors& line, int points) {
        std::vector<MirroredModes> pairs;
        for (int mode = 0; mode < line.length; ++mode) {
            const int place = line.placeOf(mode);
            if (points % 2 != 0) {
                pairs.push_back({place, mode, {}});
            } else if (const int mirrored = line.placeOf(line.length - mode); place <= mirrored) {
                pairs.push_back({place, mirrored, rootOfUnity(mode, points)});
            }
        }
        std::ranges::sort(pairs, {}, &MirroredModes::lower);
        return pairs;
    }
};

/// Hands out a block's shared memory, from its start. The most aligned types must come first.
class SharedRoom {
public:
    template <class T>
    __device__ T* take(int count) {
        return reinterpret_cast<T*>(std::exchange(next_, next_ + count * sizeof(T)));
    }

    /// The copy is complete after `awaitInputs`.
    template <class T>
    __device__ const T* copyOf(const T* table, int count) {
        T* copy = take<T>(count);
        forEachInBlock(count,
                       [&](int index) { __pipeline_memcpy_async(copy + index, table + index, sizeof(T)); });
        return copy;
    }

    /// Where each of `count` lines of the block's plane of `modes` starts, from line `first` on.
    __device__ Complex* const* startsOf(const SlabModes& modes, int first, int count, int room) {
        auto** starts = take<Complex*>(room);
        forEachInBlock(
            count, [&](int line) { starts[line] = modes.line(static_cast<int>(blockIdx.y), first + line); });
        return starts;
    }

private:
    char* next_ = dynamicShared<char>();
};

/// Waits for the block's tables, and then for the kernel before this one.
__device__ __forceinline__ void awaitInputs() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    awaitPredecessor();
}

/// The lines along one axis.
struct AxisPlan {
    Factors factors;
    const Complex* roots = nullptr;
    SmallDivisor lines;  ///< For each block.

    /// This block's first line, and how many it has of `count` in all.
    [[nodiscard]] __device__ int first() const { return static_cast<int>(blockIdx.x) * lines.value(); }
    [[nodiscard]] __device__ int share(int count) const { return min(lines.value(), count - first()); }

    /// Room for this block's share of `count` lines that lie side by side.
    template <bool Usual>
    [[nodiscard]] __device__ SharedLines<Usual> columnsIn(SharedRoom& room, int count) const {
        const Complex* sharedRoots = room.copyOf(roots, factors.length);
        return {room.take<Complex>(cells()), sharedRoots, 1, lines.value(), lines, share(count)};
    }
    [[nodiscard]] LOCKSTEP_HD int cells() const { return factors.length * lines.value(); }
    [[nodiscard]] std::size_t columnBytes() const { return (cells() + factors.length) * sizeof(Complex); }
};

/// The *rows* of a plane, which are its lines along z.
struct RowPlan {
    AxisPlan z, y;  ///< Along an even z, of half the points: two real numbers make one complex.
    int pointsZ = 0;
    const MirroredModes* mirrored = nullptr;
    SmallDivisor mirroredCount;
    bool alsoAlongY = false;  ///< Only if a block has all rows, and their points are paired.

    [[nodiscard]] LOCKSTEP_HD bool pairsPoints() const { return pointsZ % 2 == 0; }
    [[nodiscard]] LOCKSTEP_HD int modesZ() const { return pointsZ / 2 + 1; }
    /// The stride between rows. It is odd, so that neighbouring rows lie in different banks.
    [[nodiscard]] LOCKSTEP_HD int pitch() const { return pairsPoints() ? modesZ() | 1 : pointsZ; }

    [[nodiscard]] bool isUsual() const {
        return pairsPoints() && z.factors.isUsual() && (!alsoAlongY || y.factors.isUsual());
    }
    [[nodiscard]] std::size_t bytesPerRow() const { return pitch() * sizeof(Complex) + sizeof(Complex*); }
    [[nodiscard]] std::size_t bytes() const {
        return mirroredCount.value() * sizeof(MirroredModes) + z.lines.value() * bytesPerRow() +
               (z.factors.length + (alsoAlongY ? y.factors.length : 0)) * sizeof(Complex);
    }
};

}  // namespace lockstep
