// The periodic box, and positions as fixed-point fractions of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/vec3.hpp"

namespace lockstep {

/// A position in units of 2^-32 box vectors. Unsigned overflow is the periodic boundary, so a difference is
/// exactly the nearest image for any two atoms closer than half the smallest box height.
/// The charge rides in the fourth word: pair and mesh kernels need both, and load 16 bytes at once.
struct alignas(16) Position {
    std::uint32_t x = 0, y = 0, z = 0;
    float charge = 0;
};

constexpr double kTicksPerBox = 4294967296.0;

/// A lower-triangular matrix; `yx` is row y, column x.
template <class T>
struct Triangle {
    T xx{}, yx{}, yy{}, zx{}, zy{}, zz{};

    /// The row vector `v` times this matrix.
    [[nodiscard]] LOCKSTEP_HD Vec3<T> rowTimes(Vec3<T> v) const {
        return {std::fma(v.z, zx, std::fma(v.y, yx, v.x * xx)), std::fma(v.z, zy, v.y * yy), v.z * zz};
    }

    /// This matrix times the column vector `v`.
    [[nodiscard]] LOCKSTEP_HD Vec3<T> timesColumn(Vec3<T> v) const {
        return {xx * v.x, std::fma(yy, v.y, yx * v.x), std::fma(zz, v.z, std::fma(zy, v.y, zx * v.x))};
    }

    [[nodiscard]] LOCKSTEP_HD Triangle operator+(const Triangle& b) const {
        return {xx + b.xx, yx + b.yx, yy + b.yy, zx + b.zx, zy + b.zy, zz + b.zz};
    }
    [[nodiscard]] LOCKSTEP_HD Triangle operator*(T factor) const {
        return {xx * factor, yx * factor, yy * factor, zx * factor, zy * factor, zz * factor};
    }
    [[nodiscard]] LOCKSTEP_HD Triangle operator*(const Triangle& b) const {
        const Vec3<T> y = b.rowTimes({yx, yy, 0});
        const Vec3<T> z = b.rowTimes({zx, zy, zz});
        return {xx * b.xx, y.x, y.y, z.x, z.y, z.z};
    }

    /// From the diagonal, and the elements yx, zx and zy below it.
    LOCKSTEP_HD static Triangle of(Vec3<T> diagonal, Vec3<T> shear) {
        return {diagonal.x, shear.x, diagonal.y, shear.y, shear.z, diagonal.z};
    }
    [[nodiscard]] LOCKSTEP_HD Vec3<T> diagonal() const { return {xx, yy, zz}; }
    [[nodiscard]] LOCKSTEP_HD Vec3<T> shear() const { return {yx, zx, zy}; }

    /// The diagonal must be positive.
    [[nodiscard]] LOCKSTEP_HD Vec3<T> columnLengths() const {
        return {length(Vec3<T>{xx, yx, zx}), length(Vec3<T>{0, yy, zy}), zz};
    }

    [[nodiscard]] LOCKSTEP_HD Triangle inverse() const {
        return {1 / xx,          -yx / (xx * yy), 1 / yy, (yx * zy - yy * zx) / (xx * yy * zz),
                -zy / (yy * zz), 1 / zz};
    }

    [[nodiscard]] LOCKSTEP_HD Triangle<float> scaledToFloat(T factor) const {
        const auto convert = [factor](T element) { return static_cast<float>(element * factor); };
        return {convert(xx), convert(yx), convert(yy), convert(zx), convert(zy), convert(zz)};
    }
};

/// A box has 26 neighbours, in opposite pairs. This gives one of each pair, in box vectors.
constexpr int kNeighbourPairs = 13;
constexpr Int3 neighbourCell(int pair) {
    return {pair / 9 - 1, pair / 3 % 3 - 1, pair % 3 - 1};
}

/// The box at full precision. The rows of `vectors` are a, b and c in nm.
struct Box {
    Triangle<double> vectors;

    static Box rectangular(Double3 edges) { return {{edges.x, 0, edges.y, 0, 0, edges.z}}; }

    [[nodiscard]] LOCKSTEP_HD std::array<Double3, 3> rows() const {
        return {{{vectors.xx, 0, 0}, {vectors.yx, vectors.yy, 0}, {vectors.zx, vectors.zy, vectors.zz}}};
    }
    /// Stretched along x, y and z.
    [[nodiscard]] LOCKSTEP_HD Box scaled(Double3 by) const {
        return {{vectors.xx * by.x, vectors.yx * by.x, vectors.yy * by.y, vectors.zx * by.x,
                 vectors.zy * by.y, vectors.zz * by.z}};
    }
    [[nodiscard]] LOCKSTEP_HD double volume() const { return vectors.xx * vectors.yy * vectors.zz; }
    [[nodiscard]] LOCKSTEP_HD bool isRectangular() const {
        return vectors.yx == 0 && vectors.zx == 0 && vectors.zy == 0;
    }

    /// The distances between opposite faces.
    [[nodiscard]] LOCKSTEP_HD_RARE Double3 heights() const {
        const Double3 perNm = vectors.inverse().columnLengths();
        return {1 / perNm.x, 1 / perNm.y, 1 / perNm.z};
    }

    [[nodiscard]] LOCKSTEP_HD_RARE double smallestHeight() const {
        const Double3 all = heights();
        return std::min({all.x, all.y, all.z});
    }

    /// The longest cut-off within which an atom has at most one image of another, and that in a neighbouring
    /// box.
    [[nodiscard]] LOCKSTEP_HD_RARE double longestCutoff() const {
        double nearestSquared = HUGE_VAL;
        LOCKSTEP_NO_UNROLL
        for (int pair = 0; pair < kNeighbourPairs; ++pair) {
            nearestSquared =
                std::min(nearestSquared, squaredLength(vectors.rowTimes(neighbourCell(pair).as<double>())));
        }
        return std::min(smallestHeight(), std::sqrt(nearestSquared) / 2);
    }

    [[nodiscard]] Position toPosition(Double3 point, float charge) const {
        const Double3 fraction = vectors.inverse().rowTimes(point);
        const auto ticks = [](double part) {
            return static_cast<std::uint32_t>(std::llrint((part - std::floor(part)) * kTicksPerBox));
        };
        return {ticks(fraction.x), ticks(fraction.y), ticks(fraction.z), charge};
    }

    /// The image of `position` inside the box, in nm.
    [[nodiscard]] Double3 toPoint(Position position) const {
        return vectors.rowTimes(Vec3<std::uint32_t>{position.x, position.y, position.z}.as<double>()) *
               (1 / kTicksPerBox);
    }
};

/// `to - from` in ticks, wrapped to the nearest image.
LOCKSTEP_HD Int3 ticksBetween(Position from, Position to) {
    return Vec3<std::uint32_t>{to.x - from.x, to.y - from.y, to.z - from.z}.as<int>();
}

/// `position` moved by any number of `ticks`.
LOCKSTEP_HD Position movedByTicks(Position position, Float3 ticks) {
    const auto wrapped = [](float part) { return static_cast<std::uint32_t>(roundToInt64(part)); };
    return {position.x + wrapped(ticks.x), position.y + wrapped(ticks.y), position.z + wrapped(ticks.z),
            position.charge};
}

/// The box as kernels use it: converts between ticks and nm.
struct Metric {
    Triangle<float> nmPerTick;
    Triangle<float> ticksPerNm;

    Metric() = default;
    LOCKSTEP_HD_RARE explicit Metric(const Box& box)
        : nmPerTick(box.vectors.scaledToFloat(1 / kTicksPerBox)),
          ticksPerNm(box.vectors.inverse().scaledToFloat(kTicksPerBox)) {}

    /// The vector from `from` to the nearest image of `to`, in nm.
    [[nodiscard]] LOCKSTEP_HD Float3 between(Position from, Position to) const {
        return nmPerTick.rowTimes(ticksBetween(from, to).as<float>());
    }

    /// Along each axis, the ticks in a nm at right angles to that axis's faces of the box.
    [[nodiscard]] LOCKSTEP_HD Float3 ticksPerNmOfHeight() const { return ticksPerNm.columnLengths(); }

    /// Whether `step` is finite and well within half the box.
    [[nodiscard]] LOCKSTEP_HD bool canMoveBy(Float3 step) const {
        return sumOfMagnitudes(ticksPerNm.rowTimes(step)) < 0x1p30F;
    }

    /// `position` moved by `step` nm, which must pass `canMoveBy`.
    [[nodiscard]] LOCKSTEP_HD Position moved(Position position, Float3 step) const {
        const Float3 ticks = ticksPerNm.rowTimes(step);
        return {position.x + static_cast<std::uint32_t>(roundToInt32(ticks.x)),
                position.y + static_cast<std::uint32_t>(roundToInt32(ticks.y)),
                position.z + static_cast<std::uint32_t>(roundToInt32(ticks.z)), position.charge};
    }

    /// The same for a `step` of any length, even of several boxes.
    [[nodiscard]] LOCKSTEP_HD Position movedFar(Position position, Float3 step) const {
        return movedByTicks(position, ticksPerNm.rowTimes(step));
    }
};

/// Which of `parts` equal slices of the box holds `coordinate`.
LOCKSTEP_HD int sliceOf(std::uint32_t coordinate, int parts) {
    return static_cast<int>(static_cast<std::uint64_t>(coordinate) * static_cast<std::uint32_t>(parts) >>
                            32U);
}

}  // namespace lockstep
