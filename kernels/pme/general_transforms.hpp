// Fourier transforms of any length, with one pass over memory for each prime factor. Real lines are treated
// as complex ones.
#pragma once

#include "kernels/pme/transforms.hpp"

namespace lockstep {

/// One pass of Stockham's transform, which needs no reordering. One item a value.
struct TransformPass {
    const Complex* from;
    Complex* to;
    const Complex* roots;  ///< Of unity, for the `length`.
    int length, stride;    ///< Of a line.
    int done;              ///< The product of the earlier passes' radices.
    int radix;
    Direction direction;

    LOCKSTEP_HD void operator()(int item) const {
        const int place = item / stride % length;
        const int span = done * radix;
        const int runs = length / span;
        const int mode = place % span;
        const Complex* first = from + (item + (mode % done + place / span * done - place) * stride);
        Complex sum;
        for (int term = 0; term < radix; ++term) {
            const Complex root = roots[term * mode % span * runs];
            sum = sum + first[term * runs * done * stride] *
                            (direction == Direction::Forward ? root : conjugate(root));
        }
        to[item] = sum;
    }
};

/// Moves a slab into or out of an array of complex numbers. One item a mesh point.
struct MoveSlab {
    enum class What { ChargesIn, ModesOut, ModesIn, ValuesOut };

    What what;
    Complex* array;
    int pointsZ;
    SlabModes modes;
    SlabCharges charges;
    float* values = nullptr;

    LOCKSTEP_HD void operator()(int point) const {
        const int line = point / pointsZ;
        const int z = point % pointsZ;
        Complex* mode =
            z < modes.lineLength ? modes.line(line / modes.lines, line % modes.lines) + z : nullptr;
        if (what == What::ChargesIn) {
            array[point] = {charges.take(point), 0};
        } else if (what == What::ModesIn) {
            array[point] = mode != nullptr ? *mode * mirrorWeight(z, pointsZ) : Complex{};
        } else if (what == What::ValuesOut) {
            values[point] = array[point].real;
        } else if (mode != nullptr) {
            *mode = array[point];
        }
    }
};

}  // namespace lockstep
