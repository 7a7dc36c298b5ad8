#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/core/units.hpp"
#include "kernels/core/vec3.hpp"

namespace lockstep {

/// A counter-based generator: each draw is a hash of seed, step, index and the number of draws so far, so it
/// does not depend on who draws it or when. The hash is the SplitMix64 finaliser (Steele, Lea and Flood
/// 2014).
class Random {
public:
    LOCKSTEP_HD Random(std::int64_t seed, std::int64_t step, std::int64_t index)
        : counter_(mix(mix(mix(seed) + step) + index)) {}

    /// Uniform in (0, 1).
    LOCKSTEP_HD double uniform() { return (static_cast<double>(nextBits() >> 12U) + 0.5) * 0x1p-52; }

    LOCKSTEP_HD double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * kPi * uniform());
    }

    /// Three independent normal numbers. Single precision makes them cheap enough to draw for every atom.
    LOCKSTEP_HD Float3 normalVector() {
        const auto drawOnPlane = [this] {
            const std::uint64_t bits = nextBits();
            const float radius =
                std::sqrt(-2 * std::log((static_cast<float>(bits >> 32U) + 0.5F) * 0x1p-32F));
            const float angle = static_cast<float>(bits & 0xffffffU) * static_cast<float>(2 * kPi * 0x1p-24);
            return Float3{radius * std::cos(angle), radius * std::sin(angle), 0};
        };
        const Float3 first = drawOnPlane();
        return {first.x, first.y, drawOnPlane().x};
    }

    /// Chi-squared with any non-negative, possibly fractional, number of degrees of freedom.
    LOCKSTEP_HD double chiSquared(double degrees) {
        if (degrees <= 0) {
            return 0;
        }
        const double shape = degrees / 2;
        const double boost = shape < 1 ? std::pow(uniform(), 1 / shape) : 1;
        return 2 * boost * gamma(shape < 1 ? shape + 1 : shape);
    }

private:
    static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15;

    LOCKSTEP_HD static std::uint64_t mix(std::uint64_t bits) {
        bits += kIncrement;
        bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27U) * 0x94d049bb133111eb;
        return bits ^ bits >> 31U;
    }

    LOCKSTEP_HD std::uint64_t nextBits() { return mix(counter_ += kIncrement); }

    /// Marsaglia and Tsang's rejection method (2000), for a shape of at least 1.
    LOCKSTEP_HD double gamma(double shape) {
        const double mode = shape - 1.0 / 3;
        while (true) {
            const double gaussian = normal();
            const double root = 1 + gaussian / std::sqrt(9 * mode);
            const double cube = root * root * root;
            if (cube > 0 &&
                std::log(uniform()) < gaussian * gaussian / 2 + mode * (1 - cube + std::log(cube))) {
                return mode * cube;
            }
        }
    }

    std::uint64_t counter_;
};

}  // namespace lockstep
