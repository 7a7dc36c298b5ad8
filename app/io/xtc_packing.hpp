// An .xtc frame rounds coordinates to whole numbers and packs them into a stream of bits. The stream is a
// sequence of chains: one atom in full, then a few as short hops from a neighbour.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/vec3.hpp"

namespace lockstep {

/// A frame of at most this many atoms holds plain floats.
constexpr int kMostUnpackedAtoms = 9;

/// Holds three coordinates as one number.
__extension__ using JointNumber = unsigned __int128;

constexpr int kFewestHopBits = 9;

/// The number of values along each axis for a hop of `bits`: the largest whole number whose cube fits, apart
/// from three irregular entries that are part of the format.
inline int hopRadix(int bits) {
    return bits == 37 ? 5060 : static_cast<int>(std::exp2(bits / 3.0)) - (bits == 57 || bits == 69 ? 1 : 0);
}

/// The bits needed for a position within `extent`; 0 if that is so large that the format stores each axis
/// apart.
inline int jointBitsFor(Vec3<std::int64_t> extent) {
    int bits = 0;
    if (std::max({extent.x, extent.y, extent.z}) < 1 << 24) {
        for (JointNumber places = product(extent.as<JointNumber>()); places > 0; places >>= 1U) {
            ++bits;
        }
    }
    return bits;
}

struct PackedPoints {
    std::int64_t count = 0;
    Int3 lowest, highest;
    int hopBits = 0;  ///< Of the first chain.
    std::string bits;
};

/// The points times `spacing`, or nothing if `packed` is damaged.
std::optional<std::vector<Double3>> unpackPoints(const PackedPoints& packed, double spacing);

}  // namespace lockstep
