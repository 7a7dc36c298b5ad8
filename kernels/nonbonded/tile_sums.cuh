// What the pair kernel keeps of a tile in shared memory: the table of coefficients, the coordinates, and a
// sum of the force on each atom.
#pragma once

#include "kernels/nonbonded/group_pair.hpp"
#include "kernels/tiles/tile_coordinates.cuh"

namespace lockstep {

/// A table that is too large stays in global memory.
LOCKSTEP_HD int sharedTableBytes(const PairInputs& inputs) {
    const int bytes = divideRoundingUp(square(std::min(inputs.types, 256)), 2) * int{sizeof(float4)};
    return bytes <= TileMemory::kTableBytes ? bytes : 0;
}

/// The images that the pair kernel holds in one pass over a tile's lanes. That is all of them, unless they do
/// not fit. Then each pass has one stretch of the images for the heads and one for the entries.
struct TilePass {
    int firstEntry, entries;
    int firstHead, heads;
    int headsFrom;  ///< Where their stretch begins in shared memory. That of the entries comes first.

    __device__ static TilePass whole(const Tile& tile) {
        return {0, tile.innerImages, 0, tile.innerImages, 0};
    }
    /// Pass `index` of `stretches` squared.
    __device__ static TilePass part(const Tile& tile, int length, int stretches, int index) {
        const int firstEntry = index % stretches * length;
        const int firstHead = index / stretches * length;
        const int entries = min(length, tile.innerImages - firstEntry);
        return {firstEntry, entries, firstHead, min(length, tile.innerImages - firstHead), entries};
    }

    [[nodiscard]] __device__ int images() const { return headsFrom + heads; }
    [[nodiscard]] __device__ int sourceOf(int index) const {
        return index < headsFrom ? firstEntry + index : firstHead + index - headsFrom;
    }
};

/// `values` from index `first` on, and then those before it. No index is a variable, so they stay in
/// registers.
template <class T, std::size_t Count>
__device__ __forceinline__ std::array<T, Count> rotated(const std::array<T, Count>& values, int first) {
    std::array<T, Count> result = values;
#pragma unroll
    for (int shift = 1; shift < static_cast<int>(Count); ++shift) {
#pragma unroll
        for (std::size_t index = 0; index < Count; ++index) {
            if (shift == first) {
                result[index] = values[(index + shift) % Count];
            }
        }
    }
    return result;
}

template <int Size>
class TileSums {
public:
    /// The whole warp must call it.
    __device__ TileSums(const PairInputs& inputs, int images)
        : inputs_(inputs),
          images_(images),
          coordinates_(&dynamicShared<float4>()[sharedTableBytes(inputs) / sizeof(float4)], images),
          forces_(keptShared(static_cast<int*>(coordinates_.end()))),
          solutes_(keptShared(reinterpret_cast<SoluteAtoms*>(places() + images))),
          // NOLINTNEXTLINE(performance-no-int-to-ptr): hiding it from the optimiser is the purpose.
          table_(reinterpret_cast<const PairCoefficients*>(keptInRegister(reinterpret_cast<std::uintptr_t>(
              sharedTableBytes(inputs) > 0 ? sharedTable() : inputs.table)))) {}

    /// The whole block calls this, and must then synchronise.
    __device__ void load(const Tiles& list, const Tile& tile, const TilePass& pass) const {
        if (sharedTableBytes(inputs_) > 0 && tile.innerSolutes > 0) {
            for (int index = static_cast<int>(threadIdx.x); index < square(inputs_.types);
                 index += static_cast<int>(blockDim.x)) {
                sharedTable()[index] = inputs_.table[index];
            }
        }
        const auto source = [&](int index) {
            return list.innerImages[tile.firstImage + pass.sourceOf(index)];
        };
        coordinates_.load(inputs_.atoms, list, tile, source,
                          [&](int index, GroupImage image, const auto& positions) {
                              places()[index] = image.place;
#pragma unroll
                              for (int word = 0; word < 3 * Size; ++word) {
                                  forces_[index * kWords + word] = 0;
                              }
                              if (inputs_.atoms.layout.isSolute(image.place)) {
                                  SoluteAtoms atoms{{}, inputs_.shapeAt(image.place).types};
#pragma unroll
                                  for (int member = 0; member < soluteMembers(Size); ++member) {
                                      atoms.charges[member] = positions[member].charge;
                                  }
                                  solutes_[index] = atoms;
                              }
                          });
    }

    [[nodiscard]] __device__ const PairCoefficients* table() const { return table_; }

    [[nodiscard]] __device__ PairGroup<Size> groupAt(int image, bool isSolvent) const {
        return {coordinates_[image], isSolvent ? SoluteAtoms{} : solutes_[image]};
    }

    /// Atomically adds `Count` forces to the members of an image.
    template <int Count, class Force>
    __device__ void add(int image, const Force* forces) const {
        // Left to itself, the compiler works out the address of each word from scratch.
        const unsigned address =
            ptx::addMultiple<kWords * 4>(static_cast<unsigned>(__cvta_generic_to_shared(forces_)), image);
#pragma unroll
        for (int word = 0; word < 3 * Count; ++word) {
            ptx::addToShared(address + 4 * word, forces[word / 3][word % 3]);
        }
    }

    /// The same where neighbouring lanes have the same image. Each starts with another word, since adds to
    /// one word would wait for each other.
    template <std::size_t Count>
    __device__ void addInTurns(int image, const std::array<Vec3<std::uint32_t>, Count>& forces) const {
        constexpr int kCount = Count;
        const int firstAxis = laneInWarp() % 3;
        const int firstMember = laneInWarp() / 3 % kCount;
        std::array<std::array<std::uint32_t, 3>, Count> words;
#pragma unroll
        for (int member = 0; member < kCount; ++member) {
            words[member] =
                rotated(std::array{forces[member].x, forces[member].y, forces[member].z}, firstAxis);
        }
        words = rotated(words, firstMember);
#pragma unroll
        for (int word = 0; word < 3 * kCount; ++word) {
            const int member = firstMember + word / 3 - (firstMember + word / 3 < kCount ? 0 : kCount);
            const int axis = firstAxis + word % 3 - (firstAxis + word % 3 < 3 ? 0 : 3);
            atomicAdd(forces_ + image * kWords + 3 * member + axis,
                      static_cast<int>(words[word / 3][word % 3]));
        }
    }

    /// Adds all forces of a pair that is not gentle, and reports any that leaves the range.
    template <class Pair>
    __device__ void addChecked(const Pair& pair, int own, int partner) const {
        const auto unrounded = pair.unrounded();
        const auto rounded = pair.rounded();
        Float3 others;
        bool allInRange = true;
        // The partner's anchor comes last, so that it is not blamed for the force on another atom.
#pragma unroll 1
        for (int turn = 1; turn <= std::ssize(rounded); ++turn) {
            const int atom = (Pair::kOwnMembers + turn) % std::ssize(rounded);
            const int image = atom < Pair::kOwnMembers ? own : partner;
            const int member = atom < Pair::kOwnMembers ? atom : atom - Pair::kOwnMembers;
            int* sum = forces_ + image * kWords + 3 * member;
            const bool isLast = atom == Pair::kOwnMembers;
            const bool isInRange = sumOfMagnitudes(isLast ? others : unrounded[atom]) < kForceLimit &&
                                   tryAddAtomically(sum[0], rounded[atom].x) &&
                                   tryAddAtomically(sum[1], rounded[atom].y) &&
                                   tryAddAtomically(sum[2], rounded[atom].z);
            if (!isInRange && (!isLast || allInRange)) {
                inputs_.context.report(FaultKind::ForceRange, places()[image] * Size + member);
            }
            allInRange = allInRange && isInRange;
            others += unrounded[atom];
        }
    }

    /// Adds the sums to the forces in global memory. Neighbouring threads add to neighbouring words.
    __device__ void flush() const {
        auto* output = reinterpret_cast<std::int32_t*>(inputs_.output());
#pragma unroll 4
        for (unsigned index = threadIdx.x; index < 3U * Size * images_; index += blockDim.x) {
            const unsigned image = index / (3 * Size);
            const unsigned word = index % (3 * Size);
            const int force = forces_[kWords == 3 * Size ? index : image * kWords + word];
            const unsigned target = places()[image] * 3 * Size + word;
            if (abs(force) > kGentleForce) {
                if (!tryAddAtomically(output[target], force)) {
                    inputs_.context.report(FaultKind::ForceRange, static_cast<int>(target / 3));
                }
            } else if (force != 0) {
                atomicAdd(&output[target], force);
            }
        }
    }

    /// Adds the virial of the sums to `*total`. The whole block must call it.
    __device__ void addVirial(const Tiles& list, EnergySums* total) const {
        const Lattice lattice(inputs_.atoms.metric().nmPerTick, list.unitExponent);
        std::array<std::int64_t, 6> virial{};
        for (int image = static_cast<int>(threadIdx.x); image < images_;
             image += static_cast<int>(blockDim.x)) {
            const GroupPoints<Size> points = coordinates_[image];
#pragma unroll
            for (int member = 0; member < Size; ++member) {
                const int* sum = forces_ + image * kWords + 3 * member;
                const Unwrapped point = lattice.toUnits(points[member]).template as<std::int64_t>();
                virial = {virial[0] + point.x * sum[0], virial[1] + point.y * sum[1],
                          virial[2] + point.z * sum[2], virial[3] + point.x * sum[1],
                          virial[4] + point.x * sum[2], virial[5] + point.y * sum[2]};
            }
        }

        // Atomic additions to one word of global memory take turns, so a block makes only one.
        __shared__ std::int64_t ofBlock[6];  // Shared memory takes no type with a constructor.
        if (threadIdx.x < 6) {
            ofBlock[threadIdx.x] = 0;
        }
        __syncthreads();
        Sums<6> own{virial};
        addWarpSums(own, reinterpret_cast<Sums<6>*>(ofBlock));
        __syncthreads();
        if (threadIdx.x == 0) {
            EnergySums sums{};
#pragma unroll
            for (int element = 0; element < 6; ++element) {
                sums.addVirialExactly(element, -ofBlock[element],
                                      lattice.exponent() - ilogbf(inputs_.atoms.forceScale) - 1);
            }
            sums.addTo(*total);
        }
    }

private:
    static constexpr int kWords = TileMemory{Size}.forceWords();

    __device__ static PairCoefficients* sharedTable() { return dynamicShared<PairCoefficients>(); }
    [[nodiscard]] __device__ int* places() const { return forces_ + kWords * images_; }

    const PairInputs& inputs_;
    int images_;
    TileCoordinates<Size> coordinates_;
    int* forces_;
    SoluteAtoms* solutes_;
    const PairCoefficients* table_;
};

}  // namespace lockstep
