// CHARMM's CMAP: an energy tabulated over two successive dihedral angles.
#pragma once

#include "kernels/bonded/bonded_formulas.hpp"

namespace lockstep {

/// The energy and its derivatives, per grid spacing, along the first angle, the second and both.
using MapNode = std::array<float, 4>;

/// The cubic Hermite weights of the two nodes around an angle, and their derivatives per grid spacing.
struct HermiteSpan {
    std::array<int, 2> nodes{};
    /// By node, then for its value and for its slope.
    std::array<std::array<float, 2>, 2> weights{}, slopes{};

    LOCKSTEP_HD HermiteSpan(float angle, int side) {
        const float position = (angle * static_cast<float>(0.5 / kPi) + 0.5F) * static_cast<float>(side);
        const float below = std::floor(position);
        const float t = position - below;
        const float rest = 1 - t;
        const int first = wrapIndex(roundToInt32(below), side);
        nodes = {first, wrapIndex(first + 1, side)};
        weights = {{{(1 + 2 * t) * rest * rest, t * rest * rest}, {(1 + 2 * rest) * t * t, -t * t * rest}}};
        slopes = {{{-6 * t * rest, rest * (1 - 3 * t)}, {6 * t * rest, t * (1 - 3 * rest)}}};
    }
};

/// `nodes` are `side` by `side`, from -180 degrees, with the second angle running fastest.
LOCKSTEP_HD TermResult<5> correctionMap(const Points<5>& points, const MapNode* nodes, int side) {
    const Dihedral<float> phi({points[0], points[1], points[2], points[3]});
    const Dihedral<float> psi({points[1], points[2], points[3], points[4]});
    const HermiteSpan first(phi.angle(), side);
    const HermiteSpan second(psi.angle(), side);
    float energy = 0;
    float alongPhi = 0;
    float alongPsi = 0;
    LOCKSTEP_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
        const int a = corner / 2;
        const int b = corner % 2;
        const MapNode node = nodes[first.nodes[a] * side + second.nodes[b]];
        LOCKSTEP_UNROLL
        for (int part = 0; part < 4; ++part) {
            energy += node[part] * first.weights[a][part % 2] * second.weights[b][part / 2];
            alongPhi += node[part] * first.slopes[a][part % 2] * second.weights[b][part / 2];
            alongPsi += node[part] * first.weights[a][part % 2] * second.slopes[b][part / 2];
        }
    }
    const float spacingsPerRadian = static_cast<float>(side) * static_cast<float>(0.5 / kPi);
    const Points<4> near = phi.forces(alongPhi * spacingsPerRadian);
    const Points<4> far = psi.forces(alongPsi * spacingsPerRadian);
    return {energy, {near[0], near[1] + far[0], near[2] + far[1], near[3] + far[2], far[3]}};
}

}  // namespace lockstep
