// Lennard-Jones that ends before the Coulomb cut-off, or is switched off smoothly.
#pragma once

#include <cmath>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/vec3.hpp"
#include "kernels/model/system.hpp"

namespace lockstep {

/// One inverse power after every modifier, and minus r times its derivative.
template <class Real>
struct ModifiedPower {
    Real value, radial;
};

/// What the modifiers make of r^-`Power`. A modifier that is off has coefficients of zero.
template <int Power, class Real>
struct PowerModifier {
    Real start = 0;                 ///< Where a switch begins.
    Real quadratic = 0, cubic = 0;  ///< What the force switch adds to the force, over `Power`.
    Real shift = 0;                 ///< Subtracted from the potential.
    Real inverseWidth = 0;          ///< Of the potential switch.

    PowerModifier() = default;
    explicit PowerModifier(const Interactions& interactions)
        : start(static_cast<Real>(interactions.switchRadius)) {
        const double end = interactions.lennardJonesEnd();
        const double from = interactions.switchRadius;
        const double width = end - from;
        double atEnd = interactions.shiftLennardJones ? std::pow(end, -Power) : 0;
        if (interactions.lennardJonesSwitch == Switch::Force) {
            const double scale = std::pow(end, -Power - 2) / (width * width);
            const double second = ((Power + 1) * from - (Power + 4) * end) * scale;
            const double third = ((Power + 3) * end - (Power + 1) * from) * scale / width;
            atEnd = std::pow(end, -Power) - Power * std::pow(width, 3) * (second / 3 + third * width / 4);
            quadratic = static_cast<Real>(second);
            cubic = static_cast<Real>(third);
        } else if (interactions.lennardJonesSwitch == Switch::Potential) {
            inverseWidth = static_cast<Real>(1 / width);
        }
        shift = static_cast<Real>(atEnd);
    }

    /// Inside the cut-off, where `plain` is r^-`Power`.
    template <class Number>
    [[nodiscard]] LOCKSTEP_HD ModifiedPower<Number> at(Number r, Number plain) const {
        return at(r, plain, plain);
    }

    /// The same for a stand-in for r^-`Power`. `steepness` is minus r times its derivative, over `Power`.
    template <class Number>
    [[nodiscard]] LOCKSTEP_HD ModifiedPower<Number> at(Number r, Number plain, Number steepness) const {
        const Number depth = depthAt(r);
        const Number value =
            plain - shift - Power * depth * depth * depth * (quadratic * (Real{1} / 3) + cubic * depth / 4);
        const Number radial = Power * fma(fma(cubic, depth, quadratic) * depth, depth * r, steepness);
        const Number s = depth * inverseWidth;
        const Number fadeSlope = -30 * square(s * (1 - s)) * inverseWidth;
        return {value * fadeAt(r), radial * fadeAt(r) - value * fadeSlope * r};
    }

    /// The factor of the potential switch.
    template <class Number>
    [[nodiscard]] LOCKSTEP_HD Number fadeAt(Number r) const {
        const Number s = depthAt(r) * inverseWidth;
        return 1 - s * s * s * (10 - s * (15 - 6 * s));
    }

private:
    template <class Number>
    [[nodiscard]] LOCKSTEP_HD Number depthAt(Number r) const {
        return select(r > start, r - start, 0);
    }
};

}  // namespace lockstep
