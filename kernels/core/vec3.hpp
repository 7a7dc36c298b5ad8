#pragma once

#include <cmath>

#include "kernels/core/host_device.hpp"

namespace lockstep {

// Called without `std::`, these also find the overloads for packs of numbers (kernels/simd).
using std::fabs;
using std::fma;
using std::sqrt;

template <class T>
struct Vec3 {
    T x{}, y{}, z{};

    LOCKSTEP_HD constexpr T operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }

    template <class U>
    [[nodiscard]] LOCKSTEP_HD constexpr Vec3<U> as() const {
        return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
    }

    LOCKSTEP_HD constexpr Vec3 operator-() const { return {-x, -y, -z}; }
    LOCKSTEP_HD constexpr Vec3 operator+(Vec3 b) const { return {x + b.x, y + b.y, z + b.z}; }
    LOCKSTEP_HD constexpr Vec3 operator-(Vec3 b) const { return {x - b.x, y - b.y, z - b.z}; }
    LOCKSTEP_HD constexpr Vec3 operator*(T factor) const { return {x * factor, y * factor, z * factor}; }
    LOCKSTEP_HD constexpr Vec3& operator+=(Vec3 b) { return *this = *this + b; }
    LOCKSTEP_HD constexpr Vec3& operator-=(Vec3 b) { return *this = *this - b; }
    bool operator==(const Vec3&) const = default;
};

using Float3 = Vec3<float>;
using Double3 = Vec3<double>;
using Int3 = Vec3<int>;

template <class T>
LOCKSTEP_HD T dot(Vec3<T> a, Vec3<T> b) {
    return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
}

template <class T>
LOCKSTEP_HD Vec3<T> cross(Vec3<T> a, Vec3<T> b) {
    return {fma(a.y, b.z, -a.z * b.y), fma(a.z, b.x, -a.x * b.z), fma(a.x, b.y, -a.y * b.x)};
}

template <class T>
LOCKSTEP_HD T squaredLength(Vec3<T> a) {
    return dot(a, a);
}

template <class T>
LOCKSTEP_HD T length(Vec3<T> a) {
    return sqrt(dot(a, a));
}

template <class T>
LOCKSTEP_HD Vec3<T> normalized(Vec3<T> a) {
    return a * (1 / length(a));
}

template <class T>
LOCKSTEP_HD Vec3<T> timesEach(Vec3<T> a, Vec3<T> b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
}

/// a * factor + b, with one rounding a component.
template <class T>
LOCKSTEP_HD Vec3<T> multiplyAdd(Vec3<T> a, T factor, Vec3<T> b) {
    return {fma(a.x, factor, b.x), fma(a.y, factor, b.y), fma(a.z, factor, b.z)};
}

template <class T>
LOCKSTEP_HD T sumOfMagnitudes(Vec3<T> a) {
    return fabs(a.x) + fabs(a.y) + fabs(a.z);
}

template <class T>
LOCKSTEP_HD constexpr T product(Vec3<T> a) {
    return a.x * a.y * a.z;
}

}  // namespace lockstep
