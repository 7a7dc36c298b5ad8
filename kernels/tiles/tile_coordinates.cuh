// A tile's coordinates in shared memory.
//
// They are Cartesian, and whole multiples of a unit that floats hold exactly near the tile's centre. The box
// vectors are rounded to that unit too. So the difference between two atoms is exact, and the same in any
// tile.
#pragma once

#include "kernels/tiles/tiles.hpp"
#include "kernels/tiles/warp.cuh"

namespace lockstep {

constexpr int kMostListThreads = 1024;

template <int Size>
using GroupPoints = std::array<Float3, Size>;

/// Converts positions to whole units.
class Lattice {
public:
    __device__ Lattice(const Triangle<float>& nmPerTick, int finestExponent) {
        // Box vectors must fit 31 bits. No element below the diagonal is larger than all those on it.
        const float largest = fmaxf(nmPerTick.xx, fmaxf(nmPerTick.yy, nmPerTick.zz));
        exponent_ = max(finestExponent, (__float_as_int(largest) >> 23) - 127 + 3);
        const auto units = [this](float element) {
            return roundToInt32(element * powerOfTwo(32 - exponent_));
        };
        box_ = {units(nmPerTick.xx), units(nmPerTick.yx), units(nmPerTick.yy),
                units(nmPerTick.zx), units(nmPerTick.zy), units(nmPerTick.zz)};
    }

    /// A unit is 2^exponent nm.
    [[nodiscard]] __device__ int exponent() const { return exponent_; }

    /// Modulo 2^32, which leaves differences right.
    [[nodiscard]] __device__ Ticks pointOf(GroupImage image, Position atom) const {
        const Wide near = addTimesBox({}, image.coarse()) * (std::uint64_t{1} << GroupImage::kDroppedBits);
        const Wide point = addTimesBox(near, image.ticksTo(atom));
        return Wide{point.x >> 32U, point.y >> 32U, point.z >> 32U}.as<std::uint32_t>();
    }

    [[nodiscard]] __device__ Float3 toNm(Ticks units) const {
        return units.as<int>().as<float>() * powerOfTwo(exponent_);
    }
    [[nodiscard]] __device__ Int3 toUnits(Float3 nm) const { return roundForce(nm * powerOfTwo(-exponent_)); }

private:
    using Wide = Vec3<std::uint64_t>;

    __device__ static float powerOfTwo(int exponent) { return __int_as_float((exponent + 127) << 23); }

    [[nodiscard]] __device__ Wide addTimesBox(Wide sum, Int3 ticks) const {
        using ptx::addProduct;
        return {
            addProduct(addProduct(addProduct(sum.x, ticks.x, box_.xx), ticks.y, box_.yx), ticks.z, box_.zx),
            addProduct(addProduct(sum.y, ticks.y, box_.yy), ticks.z, box_.zy),
            addProduct(sum.z, ticks.z, box_.zz)};
    }

    int exponent_;
    Triangle<int> box_;
};

/// The distance from the anchor to the farthest member.
template <std::size_t Size>
__device__ float reachOf(const std::array<Float3, Size>& group) {
    float longest = 0;
#pragma unroll
    for (int member = 1; member < static_cast<int>(Size); ++member) {
        longest = fmaxf(longest, squaredLength(group[member] - group[0]));
    }
    return Size > 1 ? longest * fastInverseSqrt(fmaxf(longest, 1e-12F)) : 0;
}

/// A block of as many warps as have room for `bytesPerWarp` each, after `TileMemory::forLists`.
inline LaunchShape shapeWithQueues(const Tiles& list, int groupSize, int bytesPerWarp) {
    const int forTile = TileMemory{groupSize}.forLists(list.mostImages);
    const int free = gpu::capacity().sharedBytesPerBlock - kMostStaticSharedBytes - forTile;
    const int warps = std::min(free / bytesPerWarp, kMostListThreads / kWarpSize);
    return {dim3(list.count), warps * kWarpSize, static_cast<std::size_t>(forTile + warps * bytesPerWarp)};
}

template <int Size>
class TileCoordinates {
public:
    /// The whole warp must call it.
    __device__ TileCoordinates(float4* memory, int images)
        : quads_(keptShared(memory)),
          singles_(keptShared(reinterpret_cast<float*>(memory + kQuads * images))),
          images_(keptInRegister(images)) {}

    /// The first word after them.
    [[nodiscard]] __device__ void* end() const { return singles_ + kSingles * images_; }

    /// The whole block calls this, and must then synchronise. `source(index)` gives the images of `tile` that
    /// it wants. For each, one thread calls `visit(index, image, its positions)`.
    __device__ void load(const AtomView& atoms, const Tiles& list, const Tile& tile, const auto& source,
                         const auto& visit) const {
        const GroupImage row = list.images[tile.firstImage + tile.firstRow()];
        const auto imageAt = [&](int index) { return source(min(index, images_ - 1)); };
        const auto positionsOf = [&](GroupImage image) {
            std::array<Position, Size> positions;
#pragma unroll
            for (int member = 0; member < Size; ++member) {
                positions[member] = atoms.positions[image.place * Size + member];
            }
            return positions;
        };
        // Images are fetched two turns ahead and positions one, to hide the time that memory takes.
        const int stride = static_cast<int>(blockDim.x);
        int index = static_cast<int>(threadIdx.x);
        GroupImage image = imageAt(index);
        GroupImage nextImage = imageAt(index + stride);
        std::array<Position, Size> positions = positionsOf(image);
        const Lattice lattice(atoms.metric().nmPerTick, list.unitExponent);
        const Ticks centre = lattice.pointOf(row, atoms.positions[row.place * Size]) +
                             lattice.toUnits(tile.centre).as<std::uint32_t>();
#pragma unroll 1
        for (; index < images_; index += stride) {
            const std::array<Position, Size> nextPositions = positionsOf(nextImage);
            const GroupImage imageAfterNext = imageAt(index + 2 * stride);
            GroupPoints<Size> points;
#pragma unroll
            for (int member = 0; member < Size; ++member) {
                points[member] = lattice.toNm(lattice.pointOf(image, positions[member]) - centre);
            }
            store(index, points);
            visit(index, image, positions);
            image = std::exchange(nextImage, imageAfterNext);
            positions = nextPositions;
        }
    }

    /// Loads all images of `tile`.
    __device__ void load(const AtomView& atoms, const Tiles& list, const Tile& tile,
                         const auto& visit) const {
        load(atoms, list, tile, [&](int index) { return list.images[tile.firstImage + index]; }, visit);
    }

    [[nodiscard]] __device__ Float3 anchorOf(int image) const {
        const float4 quad = quads_[image];
        return {quad.x, quad.y, quad.z};
    }

    [[nodiscard]] __device__ GroupPoints<Size> operator[](int image) const {
        Words words;
#pragma unroll
        for (int quad = 0; quad < kQuads; ++quad) {
            const float4 four = quads_[quad * images_ + image];
            words[4 * quad] = four.x;
            words[4 * quad + 1] = four.y;
            words[4 * quad + 2] = four.z;
            words[4 * quad + 3] = four.w;
        }
        if constexpr (kSingles > 0) {
            words.back() = singles_[image];
        }
        GroupPoints<Size> points;
#pragma unroll
        for (int member = 0; member < Size; ++member) {
            points[member] = {words[3 * member], words[3 * member + 1], words[3 * member + 2]};
        }
        return points;
    }

    /// The least squared distance between two atoms, or that of `radius` if none is less.
    [[nodiscard]] __device__ float closestSquared(const GroupPoints<Size>& group, int image,
                                                  float radius) const {
        float closest = square(radius);
        const GroupPoints<Size> partner = (*this)[image];
#pragma unroll
        for (int pair = 0; pair < Size * Size; ++pair) {
            closest = lesser(squaredLength(group[pair / Size] - partner[pair % Size]), closest);
        }
        return closest;
    }

    /// Whether any two atoms are within the radius.
    [[nodiscard]] __device__ bool isNear(const GroupPoints<Size>& group, int image, float radius) const {
        return closestSquared(group, image, radius) < square(radius);
    }

private:
    // Words are stored four at a time where they can be, and a last one by itself.
    static constexpr int kWords = TileMemory{Size}.coordinateWords();
    static constexpr int kQuads = kWords / 4;
    static constexpr int kSingles = kWords % 4;
    static_assert(kSingles <= 1);
    using Words = std::array<float, kWords>;

    __device__ void store(int image, const GroupPoints<Size>& points) const {
        Words words{};
#pragma unroll
        for (int word = 0; word < 3 * Size; ++word) {
            words[word] = points[word / 3][word % 3];
        }
#pragma unroll
        for (int quad = 0; quad < kQuads; ++quad) {
            quads_[quad * images_ + image] = {words[4 * quad], words[4 * quad + 1], words[4 * quad + 2],
                                              words[4 * quad + 3]};
        }
        if constexpr (kSingles > 0) {
            singles_[image] = words.back();
        }
    }

    float4* quads_;
    float* singles_;
    int images_;
};

}  // namespace lockstep
